#include "bench/peers/jvm.h"

#include <fmt/core.h>

#include "bench/harness/person.h"

namespace tuplegrid::bench {

JvmPeer::JvmPeer(const std::filesystem::path& java, const std::string& role, Cores cores,
                 std::uint16_t first_port)
    : process_({java, fmt::format("@{}/jvm/options", PEERS_FOLDER), "-cp",
                fmt::format("{0}/jvm/classes:{0}/jvm/jars/*", BUILD_FOLDER), "Peer", role,
                std::to_string(first_port), std::to_string(free_port())},
               cores),
      name_(process_.read_after("ready as ")) {}

void JvmPeer::load() { require(ask("load", population) == population, "the peer lacks entries"); }

bool JvmPeer::listen(std::size_t count) {
  const auto wanted = static_cast<double>(count);
  return ask("listen", wanted) == wanted;
}

void JvmPeer::warm_up(std::string_view work, Seconds length) {
  double best = 0;
  for (int round = 0, level_rounds = 0; round < 30 && level_rounds < 2; ++round) {
    const double rate = run(work, length).value;
    level_rounds = rate > 1.05 * best ? 0 : level_rounds + 1;
    best = std::max(best, rate);
  }
}

double JvmPeer::ask(std::string_view command, double amount) {
  process_.write(fmt::format("{} {}\n", command, amount));
  return std::stod(process_.read_after("result "));
}

std::optional<std::filesystem::path> find_java(Contest& contest) {
  const std::vector<std::filesystem::path> programs = contest.find_peer("java");
  if (programs.empty()) return std::nullopt;
  if (std::filesystem::exists(BUILD_FOLDER "/jvm/classes/Peer.class")) return programs.front();
  contest.add_missing("Hazelcast and Ignite");
  return std::nullopt;
}

std::deque<JvmPeer> start_jvm_peers(Contest& contest, const std::vector<std::string>& roles) {
  std::deque<JvmPeer> peers;
  if (const auto java = find_java(contest)) {
    for (const std::string& role : roles) peers.emplace_back(*java, role).load();
  }
  return peers;
}

}  // namespace tuplegrid::bench
