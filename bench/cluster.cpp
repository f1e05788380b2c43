#include "bench/cluster.h"

#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "bench/redis.h"
#include "bench/workloads.h"

namespace tuplegrid::bench {
namespace {

std::string free_url() { return fmt::format("http://127.0.0.1:{}", free_port()); }

std::vector<std::string> etcd_command(const std::string& url) {
  const std::vector<std::filesystem::path> programs = find_programs("etcd");
  require(!programs.empty(), "there is no etcd on PATH");
  const std::string peer = free_url();
  return {programs.front(),
          "--listen-client-urls",
          url,
          "--advertise-client-urls",
          url,
          "--listen-peer-urls",
          peer,
          "--initial-advertise-peer-urls",
          peer,
          "--initial-cluster",
          "default=" + peer,
          "--heartbeat-interval",
          "10",
          "--election-timeout",
          "100",
          "--logger",
          "zap"};
}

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

GridCluster::GridCluster(std::size_t members) : url_(free_url()), etcd_(etcd_command(url_)) {
  etcd_.read_after("serving client traffic");
  while (members_.size() < members) add_member();
}

GridServer& GridCluster::add_member() {
  return members_.emplace_back(
      std::vector<std::string>{"--memory", "--http", "off", "--etcd", url_, "--grid", "bench"});
}

Space GridCluster::people_in(const Grid& grid) const {
  Space people = bench::people_in(grid, "people", {.is_volatile = true});
  require(people.wait_for_seeders(members_.size(), std::chrono::minutes(1)),
          "the members don't share the space");
  return people;
}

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
