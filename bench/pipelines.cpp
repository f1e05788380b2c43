// Puts and gets of random keys from several callers, each with one batch in flight. On both sides
// every reply is checked for success, and the last row of each batch of gets in full. Each run of
// puts writes a new edition, and reads some of it back.

#include <deque>
#include <future>

#include "bench/grids.h"
#include "bench/redis.h"
#include "bench/workloads.h"

namespace tuplegrid::bench {
namespace {

enum class Operation { put, get };

struct Load {
  Operation operation;
  std::size_t callers;
  std::size_t depth;
};

/// What both sides' callers keep track of.
struct Caller {
  Load load;
  RandomKeys keys;
  Edition edition = 0;
  std::int64_t last_id = 0;

  bool puts() const { return load.operation == Operation::put; }
  std::int64_t next_id() { return last_id = keys.next(); }
  Person last_row() const { return person(last_id, edition); }
};

/// Gives each run keys of its own, and each run of puts an edition that no run had before.
class Runs {
 public:
  explicit Runs(Load load) : load_(load) {}

  std::vector<Caller> next() {
    ++count_;
    std::vector<Caller> callers;
    for (std::size_t caller = 0; caller < load_.callers; ++caller) {
      callers.push_back({load_, RandomKeys(count_ * load_.callers + caller),
                         load_.operation == Operation::put ? count_ : 0});
    }
    return callers;
  }

 private:
  Load load_;
  Edition count_ = 0;
};

void fill(Batch& batch, Caller& caller) {
  for (std::size_t index = 0; index < caller.load.depth; ++index) {
    if (caller.puts()) {
      batch.put(person(caller.next_id(), caller.edition));
    } else {
      batch.get(caller.next_id());
    }
  }
}

std::uint64_t check(const std::vector<Result>& results, const Caller& caller) {
  require(results.size() == caller.load.depth, "a batch lacks results");
  if (caller.puts()) {
    require_written(results);
  } else {
    for (const Result& result : results) require(result.entry.has_value(), "a get found nothing");
    require_person(results.back().entry, caller.last_row());
  }
  return results.size();
}

std::uint64_t call_blocking(const Space& people, Caller& caller, Seconds length) {
  Batch batch = people.batch();
  return repeat_for(length, [&] {
    fill(batch, caller);
    return check(batch.run(), caller);
  });
}

/// Each batch's callback sends the next.
std::uint64_t call_with_callbacks(const Space& people, Caller& caller, Seconds length) {
  const auto end = Clock::now() + length;
  std::uint64_t operations = 0;
  const auto finished = std::make_shared<std::promise<void>>();
  std::function<void()> send = [&] {
    Batch batch = people.batch();
    fill(batch, caller);
    batch.run([&, finished](const std::vector<Result>& results) {
      try {
        operations += check(results, caller);
        Clock::now() < end ? send() : finished->set_value();
      } catch (const std::exception&) {
        finished->set_exception(std::current_exception());
      }
    });
  };
  std::future<void> outcome = finished->get_future();
  send();
  outcome.get();
  return operations;
}

using Form = std::uint64_t (*)(const Space&, Caller&, Seconds);

/// The spaces are one for each caller.
Sample run_ours(const std::vector<Space>& spaces, ServerId server, Form form,
                const std::vector<Caller>& callers, Seconds length) {
  const Meter meter(server);
  return meter.rate(sum_over_threads(callers.size(), [&](std::size_t index) {
    // A copy, so that no two threads write to one cache line.
    Caller caller = callers[index];
    const std::uint64_t operations = form(spaces[index], caller, length);
    require_person(spaces[index].get(caller.last_id), caller.last_row());
    return operations;
  }));
}

void send_batch(RedisConnection& connection, Caller& caller) {
  for (std::size_t index = 0; index < caller.load.depth; ++index) {
    const std::int64_t id = caller.next_id();
    if (caller.puts()) {
      connection.add({"SET", Decimal(id), PackedPerson(person(id, caller.edition)).bytes()});
    } else {
      connection.add({"GET", Decimal(id)});
    }
  }
  connection.send();
}

void require_last_row(RedisConnection& connection, const Caller& caller) {
  require(connection.read_bytes() == PackedPerson(caller.last_row()).bytes(),
          "the peer's value isn't what was set");
}

void read_batch(RedisConnection& connection, const Caller& caller) {
  for (std::size_t left = caller.load.depth; left > 0; --left) {
    if (caller.puts()) {
      connection.read_status();
    } else if (left > 1) {
      connection.read_bytes();
    } else {
      require_last_row(connection, caller);
    }
  }
}

/// One thread serves the connections in turn, which costs less than a thread for each.
Sample run_redis(const RedisServer& server, std::vector<Caller> callers, Seconds length) {
  std::deque<RedisConnection> connections;
  for (Caller& caller : callers) {
    send_batch(connections.emplace_back(server.port(), Waiting::poll), caller);
  }
  std::size_t turn = 0;
  const Sample sample = measure_rate(length, server.id(), [&] {
    turn = (turn + 1) % callers.size();
    read_batch(connections[turn], callers[turn]);
    send_batch(connections[turn], callers[turn]);
    return callers[turn].load.depth;
  });
  for (turn = 0; turn < callers.size(); ++turn) {
    read_batch(connections[turn], callers[turn]);
    connections[turn].add({"GET", Decimal(callers[turn].last_id)});
    connections[turn].send();
    require_last_row(connections[turn], callers[turn]);
  }
  return sample;
}

void serve_load(Contest& contest, Load work) {
  Runs runs(work);
  const GridServer server;
  std::vector<Grid> grids;
  std::vector<Space> spaces;
  for (std::size_t caller = 0; caller < work.callers; ++caller) {
    spaces.push_back(people_in(grids.emplace_back(server.connect())));
  }
  load(spaces.front());
  contest.add_ours("Tuplegrid, blocking threads", [&] {
    return run_ours(spaces, server.id(), call_blocking, runs.next(), contest.length());
  });
  contest.add_ours("Tuplegrid, callbacks", [&] {
    return run_ours(spaces, server.id(), call_with_callbacks, runs.next(), contest.length());
  });

  const std::deque<RedisServer> peers = start_redis_servers(contest);
  for (const RedisServer& peer : peers) {
    peer.load_strings();
    contest.add_peer(peer.name(), [&] { return run_redis(peer, runs.next(), contest.length()); });
  }
  contest.run();
}

}  // namespace

void pipelined_puts(Contest& contest) { serve_load(contest, {Operation::put, 4, batch_size}); }
void pipelined_gets(Contest& contest) { serve_load(contest, {Operation::get, 4, batch_size}); }
void many_connections(Contest& contest) { serve_load(contest, {Operation::get, 50, 1}); }

void two_shards(Contest& contest) {
  run_on(Cores::both);
  const Grid single = Grid::in_memory({.threads = 1});
  const Grid twofold = Grid::in_memory({.threads = 2});
  const Space on_one = load(people_in(single));
  const Space on_two = load(people_in(twofold));
  const auto side = [&](const Space& people, std::size_t threads) {
    return [&, threads, runs = Runs({Operation::put, threads, batch_size})]() mutable {
      return run_ours(std::vector(threads, people), {}, call_blocking, runs.next(),
                      contest.length());
    };
  };
  contest.add_ours("Two shards, two threads", side(on_two, 2));
  contest.add_peer("One shard, two threads", side(on_one, 2));
  contest.add_peer("One shard, one thread", side(on_one, 1));
  contest.run();
}

}  // namespace tuplegrid::bench
