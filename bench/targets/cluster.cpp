// The pauses that callers see when a member fails or joins.

#include <csignal>
#include <thread>

#include "bench/harness/cluster.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

/// The longest that a put takes while one of three members is sent this signal.
Sample time_failover(int signal) {
  const GridCluster cluster(3);
  const Grid grid = cluster.first().connect();
  const Space people = cluster.people_in(grid);
  constexpr std::int64_t rows = population / 10;
  put_people(people, {0, rows});
  // A member trusts another's absence only once it has been registered for a while.
  std::this_thread::sleep_for(Seconds(2.5));
  kill(cluster.last().id(), signal);
  Seconds longest{};
  RandomKeys keys(0, rows);
  for (int put = 0; put < 200; ++put)
    longest = std::max(longest, time_of([&] { people.put(person(keys.next())); }));
  require_people(people, rows);
  return {longest.count()};
}

}  // namespace

void failover(Contest& contest, Failure failure) {
  contest.add_ours("Tuplegrid",
                   [=] { return time_failover(failure == Failure::killed ? SIGKILL : SIGSTOP); });
  contest.run_cold();
}

void get_during_transfer(Contest& contest) {
  contest.add_ours("Tuplegrid", [] {
    GridCluster cluster(3);
    const Grid grid = cluster.first().connect();
    const Space people = cluster.people_in(grid);
    put_people(people, {0, population});
    const Grid operators = grid.new_session();
    return time_gets_during(cluster.first(), people, [&] {
      cluster.add_member();
      cluster.people_in(operators);
    });
  });
  contest.run_cold();
}

}  // namespace tuplegrid::bench
