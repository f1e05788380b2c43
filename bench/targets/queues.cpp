// One served client puts a batch and then takes it, in two calls, or locks and completes it, in
// three. On both sides the number of entries is checked, and the last of each batch in full.

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

/// No loaded row is this young.
Person child(std::int64_t id) {
  Person row = person(id);
  row.age = 7;
  return row;
}

void put_children(Batch& batch, std::int64_t& last_id) {
  while (batch.size() < batch_size) batch.put(child(++last_id));
  require_written(batch.run());
}

/// A served bag, and a TAKE browser on it that lasts through all runs.
class ServedQueue {
 public:
  ServedQueue(const Filter& filter, bool with_backlog)
      : queue_(with_backlog ? load(queue_in(grid_)) : queue_in(grid_)),
        browser_(queue_.take_browser(filter, {.timeout = no_wait})) {}

  Sample run(Seconds length) {
    Batch batch = queue_.batch();
    return measure_rate(length, server_.id(), [&] {
      put_children(batch, last_id_);
      const std::vector<Entry> taken = browser_.next_batch(batch_size);
      require(taken.size() == batch_size, "a take came short");
      require_person(taken.back(), child(last_id_));
      return batch_size;
    });
  }

 private:
  GridServer server_;
  Grid grid_ = server_.connect();
  Space queue_;
  Browser browser_;
  std::int64_t last_id_ = 0;
};

/// One LPUSH carries the whole batch, which is much faster than a pipeline of them.
Sample run_list(const RedisServer& peer, Seconds length) {
  RedisConnection connection(peer.endpoint());
  std::int64_t last_id = 0;
  return measure_rate(length, peer.id(), [&] {
    connection.add({"LPUSH", "queue"}, batch_size);
    for (std::size_t index = 0; index < batch_size; ++index) {
      connection.add_argument(PackedPerson(child(++last_id)).bytes());
    }
    connection.send();
    require(connection.read_integer() == batch_size, "the peer's list has another length");

    connection.add({"BLMPOP", "1", "1", "queue", "RIGHT", "COUNT", Decimal(batch_size)});
    connection.send();
    connection.read_array();
    connection.read_bytes();
    require(connection.read_array() == batch_size, "the peer's pop came short");
    for (std::size_t index = 1; index < batch_size; ++index) connection.read_bytes();
    require(connection.read_bytes() == PackedPerson(child(last_id)).bytes(),
            "the peer popped another value");
    return batch_size;
  });
}

Sample run_jobs(const Space& queue, ServerId server, Seconds length) {
  LockBrowser browser = queue.lock_browser({}, {.timeout = no_wait});
  Batch batch = queue.batch();
  std::int64_t last_id = 0;
  const Sample sample = measure_rate(length, server, [&] {
    put_children(batch, last_id);
    std::vector<Lock> locks = browser.next_batch(batch_size);
    require(locks.size() == batch_size, "too few entries were locked");
    require_person(locks.back().entry(), child(last_id));
    for (Lock& lock : locks) batch.complete(std::move(lock));
    for (const Result& result : batch.run()) {
      if (result.error) throw *result.error;
    }
    return batch_size;
  });
  require(queue.count() == 0, "a completed entry is still there");
  return sample;
}

/// Reads a batch of the stream, and acknowledges it with one XACK.
void consume_stream(RedisConnection& connection, const Person& last) {
  connection.add({"XREADGROUP", "GROUP", "workers", "worker", "COUNT", Decimal(batch_size),
                  "STREAMS", "jobs", ">"});
  connection.send();
  connection.read_array();
  connection.read_array();
  connection.read_bytes();
  require(connection.read_array() == batch_size, "the peer's read came short");
  connection.add({"XACK", "jobs", "workers"}, batch_size);
  std::string_view row;
  for (std::size_t index = 0; index < batch_size; ++index) {
    connection.read_array();
    connection.add_argument(connection.read_bytes());
    connection.read_array();
    connection.read_bytes();
    row = connection.read_bytes();
  }
  require(row == PackedPerson(last).bytes(), "the peer delivered another value");
  connection.send();
  require(connection.read_integer() == batch_size, "the peer acknowledged too few");
}

/// XACK leaves an entry in the stream. The peer isn't charged for removing them.
Sample run_stream(const RedisServer& peer, Seconds length) {
  RedisConnection connection(peer.endpoint());
  connection.add({"XGROUP", "CREATE", "jobs", "workers", "$", "MKSTREAM"});
  connection.send();
  connection.read_status();
  std::int64_t last_id = 0;
  const Sample sample = measure_rate(length, peer.id(), [&] {
    for (std::size_t index = 0; index < batch_size; ++index) {
      connection.add({"XADD", "jobs", "*", "row", PackedPerson(child(++last_id)).bytes()});
    }
    connection.send();
    for (std::size_t index = 0; index < batch_size; ++index) connection.read_bytes();
    consume_stream(connection, child(last_id));
    return batch_size;
  });
  connection.add({"FLUSHALL", "SYNC"});
  connection.send();
  connection.read_status();
  return sample;
}

}  // namespace

void put_lock_and_complete(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  const Space queue = queue_in(grid);
  contest.add_ours("Tuplegrid", [&] { return run_jobs(queue, server.id(), contest.length()); });
  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    contest.add_peer(peer.name(), [&] { return run_stream(peer, contest.length()); });
  }
  contest.run();
}

void put_and_take(Contest& contest) {
  ServedQueue queue({}, false);
  contest.add_ours("Tuplegrid", [&] { return queue.run(contest.length()); });
  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    contest.add_peer(peer.name(), [&] { return run_list(peer, contest.length()); });
  }
  contest.run();
}

void take_behind_backlog(Contest& contest) {
  ServedQueue crowded("age < 18", true);
  ServedQueue clear("age < 18", false);
  contest.add_ours("Behind 1M entries", [&] { return crowded.run(contest.length()); });
  contest.add_peer("Behind none", [&] { return clear.run(contest.length()); });
  contest.run();
}

}  // namespace tuplegrid::bench
