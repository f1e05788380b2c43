// The core mixes of the Yahoo! Cloud Serving Benchmark, on our usual row. One client sends 64 calls
// at a time, but in E one, since our queries don't travel in batches. An update writes a whole row.
// The peers keep rows as strings, and for E as the members of one sorted set, scored by their keys.

#include <algorithm>
#include <random>

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

enum class Writing { update, insert, read_and_update };

struct YcsbMix {
  const char* name;
  const char* work;
  unsigned writes_in_100;
  Writing writing;
};

// The one that adds keys comes last, so that the others find the population as it was loaded.
constexpr YcsbMix batched_mixes[]{
    {"A", "YCSB A: half reads, half updates", 50, Writing::update},
    {"B", "YCSB B: 95% reads, 5% updates", 5, Writing::update},
    {"C", "YCSB C: reads", 0, Writing::update},
    {"F", "YCSB F: half reads, half read-modify-writes", 50, Writing::read_and_update},
    {"D", "YCSB D: 95% reads of the latest, 5% inserts", 5, Writing::insert}};

struct Call {
  bool writes;
  std::int64_t id;
};

/// Makes the calls in order, and checks that each read gives its key's row.
using MakeCalls = std::function<void(const std::vector<Call>&)>;

/// Chooses one side's calls.
class Chooser {
 public:
  Sample run(const YcsbMix& mix, const MakeCalls& make, ServerId server, Seconds length) {
    std::vector<Call> calls;
    return measure_rate(length, server, [&] {
      // Writes that depend on the last batch's reads.
      calls.swap(later_);
      later_.clear();
      for (std::size_t count = 0; count < batch_size; ++count) calls.push_back(next(mix));
      make(calls);
      return batch_size;
    });
  }

  /// `scan` is given a key and a limit, and gives the number of rows from there on.
  template <class Scan>
  Sample run_scans(const Scan& scan, const Step& insert, ServerId server, Seconds length) {
    return measure_rate(length, server, [&] {
      if (random_() % 100 < 5) {
        insert(end_++);
      } else {
        const std::int64_t first = skewed_key(turn_++);
        const auto limit = static_cast<std::int64_t>(1 + random_() % 100);
        require(scan(first, limit) == std::min(limit, end_ - first), "a scan came short");
      }
      return 1;
    });
  }

 private:
  Call next(const YcsbMix& mix) {
    const bool writes = random_() % 100 < mix.writes_in_100;
    if (mix.writing == Writing::insert)
      return {writes, writes ? end_++ : end_ - 1 - skewed_rank(turn_++)};
    const std::int64_t id = skewed_key(turn_++);
    if (!writes || mix.writing == Writing::update) return {writes, id};
    later_.push_back({true, id});
    return {false, id};
  }

  std::minstd_rand random_;
  std::int64_t turn_ = 0;
  std::int64_t end_ = population;
  std::vector<Call> later_;
};

void call_grid(Batch& batch, const std::vector<Call>& calls) {
  for (const Call& call : calls) call.writes ? batch.put(person(call.id)) : batch.get(call.id);
  const std::vector<Result> results = batch.run();
  for (std::size_t index = 0; const Call& call : calls) {
    const Result& result = results.at(index++);
    require(call.writes ? result.version != 0
                        : result.entry && result.entry->tuple().field(0).value.number() == call.id,
            "a call failed");
  }
}

bool is_row_of(std::string_view row, std::int64_t id) {
  return row.starts_with({reinterpret_cast<const char*>(&id), sizeof id});
}

void call_redis(RedisConnection& connection, const std::vector<Call>& calls) {
  for (const Call& call : calls) {
    call.writes ? connection.add({"SET", Decimal(call.id), PackedPerson(person(call.id)).bytes()})
                : connection.add({"GET", Decimal(call.id)});
  }
  connection.send();
  for (const Call& call : calls) {
    call.writes ? connection.read_status()
                : require(is_row_of(connection.read_bytes(), call.id), "the peer gave another row");
  }
}

void compare_batched_mixes(Contest& contest, const Stage& stage,
                           const std::deque<RedisServer>& peers) {
  Batch batch = load(people_in(stage.grid())).batch();
  for (const RedisServer& peer : peers) peer.load_strings();
  for (const YcsbMix& mix : batched_mixes) {
    contest.add_ours("Tuplegrid", [&, chooser = Chooser()]() mutable {
      return chooser.run(mix, std::bind_front(call_grid, std::ref(batch)), stage.server(),
                         contest.length());
    });
    for (const RedisServer& peer : peers) {
      contest.add_peer(peer.name(), [&, chooser = Chooser()]() mutable {
        RedisConnection connection(peer.endpoint(), Waiting::poll);
        return chooser.run(mix, std::bind_front(call_redis, std::ref(connection)), peer.id(),
                           contest.length());
      });
    }
    contest.run();
    contest.report_part(mix.name, mix.work);
  }
}

void add_to_sorted_set(RedisConnection& connection, KeyRange keys) {
  const std::int64_t count = keys.end - keys.first;
  connection.add({"ZADD", "sorted"}, static_cast<std::size_t>(2 * count));
  for (std::int64_t id = keys.first; id < keys.end; ++id) {
    connection.add_argument(Decimal(id));
    connection.add_argument(PackedPerson(person(id)).bytes());
  }
  connection.send();
  require(connection.read_integer() == count, "the peer's set lacks members");
}

std::int64_t scan_sorted_set(RedisConnection& connection, std::int64_t first, std::int64_t limit) {
  connection.add({"ZRANGEBYSCORE", "sorted", Decimal(first), "+inf", "LIMIT", "0", Decimal(limit)});
  connection.send();
  const std::int64_t count = connection.read_array();
  for (std::int64_t id = first; id < first + count; ++id) {
    require(is_row_of(connection.read_bytes(), id), "the peer gave another row");
  }
  return count;
}

std::int64_t scan_space(const Space& people, std::int64_t first, std::int64_t limit) {
  std::int64_t id = first;
  for (const Entry& entry : people.query({"id >= ?", first}, {"id", limit})) {
    require(entry.tuple().field(0).value.number() == id++, "a scan gave another row");
  }
  return id - first;
}

void compare_scanning_mix(Contest& contest, const Stage& stage,
                          const std::deque<RedisServer>& peers) {
  const Space sorted = load(people_in(stage.grid(), "sorted", {.indexes = {{{"id"}}}}));
  contest.add_ours("Tuplegrid", [&, chooser = Chooser()]() mutable {
    return chooser.run_scans(
        std::bind_front(scan_space, sorted), [&](std::int64_t id) { sorted.put(person(id)); },
        stage.server(), contest.length());
  });
  std::deque<RedisConnection> connections;
  for (const RedisServer& peer : peers) {
    RedisConnection& connection = connections.emplace_back(peer.endpoint(), Waiting::poll);
    for (std::int64_t id = 0; id < population; id += 1000)
      add_to_sorted_set(connection, {id, id + 1000});
    contest.add_peer(peer.name(), [&, chooser = Chooser()]() mutable {
      return chooser.run_scans(
          std::bind_front(scan_sorted_set, std::ref(connection)),
          [&](std::int64_t id) { add_to_sorted_set(connection, {id, id + 1}); }, peer.id(),
          contest.length());
    });
  }
  contest.run();
  contest.report_part("E", "YCSB E: 95% scans of 1 to 100, 5% inserts");
}

}  // namespace

void ycsb_mixes(Contest& contest) {
  const Stage stage(Place::served);
  const std::deque<RedisServer> peers = start_redis_servers(contest);
  compare_batched_mixes(contest, stage, peers);
  compare_scanning_mix(contest, stage, peers);
}

}  // namespace tuplegrid::bench
