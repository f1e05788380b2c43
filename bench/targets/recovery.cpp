// What a large durable space costs apart from its writes: the time to start, and the pauses of a
// checkpoint.

#include <fmt/core.h>

#include <algorithm>

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

std::int64_t large_population(Contest& contest) {
  if (contest.is_quick()) contest.add_remark("With 1M entries, not 10M");
  return contest.is_quick() ? population : 10 * population;
}

void store_people(const TemporaryFolder& data, std::int64_t rows) {
  const GridServer server(data);
  const Grid grid = server.connect();
  put_people(people_in(grid), {0, rows});
}

Sample restart_ours(const TemporaryFolder& data, std::int64_t rows) {
  std::optional<GridServer> server;
  const Seconds time = time_of([&] { server.emplace(data); });
  const Grid grid = server->connect();
  require_people(grid.space("people"), rows);
  return {time.count()};
}

/// A snapshot loads much faster than a log of commands, and faster yet without compression. Its
/// checksum stays on, as ours do.
std::vector<std::string> snapshot_flags(const TemporaryFolder& data) {
  return {"--dir", data.path(), "--rdbcompression", "no"};
}

/// Gives the peer's name.
std::string store_hashes(const std::filesystem::path& program, const TemporaryFolder& data,
                         std::int64_t rows) {
  const RedisServer peer(program, snapshot_flags(data));
  peer.load_hashes(rows);
  RedisConnection connection(peer.endpoint());
  connection.add({"SAVE"});
  connection.send();
  connection.read_status();
  return peer.name();
}

Sample restart_peer(const std::filesystem::path& program, const TemporaryFolder& data,
                    std::int64_t rows) {
  std::optional<RedisServer> peer;
  const Seconds time = time_of([&] { peer.emplace(program, snapshot_flags(data)); });
  peer->require_hashes(rows);
  return {time.count()};
}

/// A durable space that is overwritten a little at a time. When nobody writes and the server still
/// writes as much as all the rows take, that is a checkpoint.
class Checkpoints {
 public:
  explicit Checkpoints(std::int64_t rows) : rows_(rows), keys_(0, rows) {
    put_people(people_, {0, rows});
  }

  Sample time_gets_in_next() {
    // One is due after each row has been overwritten about once.
    for (std::int64_t step = 0; step < 5 * steps_a_pass; ++step) {
      const std::int64_t first = steps_++ % steps_a_pass * rows_ / steps_a_pass;
      put_people(people_, {first, first + rows_ / steps_a_pass});
      if (const std::optional<Sample> sample = time_gets_while_writing()) return *sample;
    }
    throw std::runtime_error("no checkpoint was seen");
  }

  std::string describe() const {
    return fmt::format("With no writer, the server wrote at least {} MB during each run's gets",
                       least_bytes_ / 1'000'000);
  }

 private:
  static constexpr std::int64_t steps_a_pass = 40;
  static constexpr int gets_a_look = 64;

  /// Counts only the gets between the server's first write and its last.
  std::optional<Sample> time_gets_while_writing() {
    std::vector<Seconds> times;
    std::size_t counted = 0;
    Meter meter(server_.id());
    Meter until_last_write = meter;
    DiskWatch disk(server_.id());
    while (!disk.is_quiet()) {
      for (int get = 0; get < gets_a_look; ++get) {
        times.push_back(time_of([&] { get_person(people_, keys_.next()); }));
      }
      if (disk.look()) {
        counted = times.size();
        (until_last_write = meter).pause();
      } else if (counted == 0) {
        times.clear();
        meter = Meter(server_.id());
      }
    }
    if (disk.bytes() < static_cast<std::uint64_t>(rows_) * person_bytes) return std::nullopt;
    least_bytes_ = std::min(least_bytes_, disk.bytes());
    times.resize(counted);
    return until_last_write.latency(std::move(times), 0.999);
  }

  std::int64_t rows_;
  RandomKeys keys_;
  TemporaryFolder data_ = folder_on_disk();
  GridServer server_{data_};
  Grid grid_ = server_.connect();
  Space people_ = people_in(grid_);
  std::int64_t steps_ = 0;
  std::uint64_t least_bytes_ = UINT64_MAX;
};

}  // namespace

void restart(Contest& contest) {
  const std::int64_t rows = large_population(contest);
  const TemporaryFolder data = folder_on_disk();
  store_people(data, rows);
  contest.add_ours(fmt::format("Tuplegrid, journal of {} MB", data.megabytes()),
                   [&] { return restart_ours(data, rows); });

  std::deque<TemporaryFolder> snapshots;
  for (const std::filesystem::path& program : find_redis_programs(contest)) {
    const TemporaryFolder& snapshot = snapshots.emplace_back(folder_on_disk());
    const std::string name = store_hashes(program, snapshot, rows);
    contest.add_peer(fmt::format("{}, snapshot of {} MB", name, snapshot.megabytes()),
                     [&, program] { return restart_peer(program, snapshot, rows); });
  }
  contest.add_remark("Each row was written once, and the files are in the system's cache");
  contest.run_cold();
}

void get_during_checkpoint(Contest& contest) {
  Checkpoints checkpoints(large_population(contest));
  contest.add_ours("Tuplegrid", [&] { return checkpoints.time_gets_in_next(); });
  contest.run_cold();
  contest.add_remark(checkpoints.describe());
}

}  // namespace tuplegrid::bench
