#include "bench/harness/cluster.h"

#include <fmt/core.h>

#include "bench/harness/socket.h"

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
  await_sharing(people);
  return people;
}

void GridCluster::await_sharing(const Space& space) const {
  require(space.wait_for_seeders(members_.size(), std::chrono::minutes(1)),
          "the members don't share the space");
}

}  // namespace tuplegrid::bench
