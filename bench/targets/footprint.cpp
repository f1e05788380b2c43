// What a server costs for holding data, and for doing nothing.

#include "bench/harness/grids.h"
#include "bench/peers/redis.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

Sample overhead_of(const Process& server, const std::function<void()>& load_population) {
  const auto before = static_cast<double>(server.resident_bytes());
  load_population();
  return {(static_cast<double>(server.resident_bytes()) - before) / population - person_bytes};
}

}  // namespace

void resident_memory(Contest& contest) {
  contest.add_ours("Tuplegrid", [] {
    const GridServer server;
    const Grid grid = server.connect();
    return overhead_of(server.process(), [&] { load(people_in(grid)); });
  });
  for (const std::filesystem::path& program : find_redis_programs(contest)) {
    contest.add_peer(RedisServer(program).name() + ", hashes", [program] {
      const RedisServer peer(program);
      return overhead_of(peer.process(), [&] { peer.load_hashes(); });
    });
  }
  contest.run_untimed();
}

void idle_cpu(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  const Listener listener =
      load(people_in(grid)).listen({}, [](const Event&) {}, {.scope = TimeScope::new_entries});
  contest.add_ours("Tuplegrid, with 1M entries and a listener",
                   [&] { return measure_idling(5 * contest.length(), server.id()); });
  contest.run_cold();
}

}  // namespace tuplegrid::bench
