#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "bench/harness/contest.h"
#include "bench/harness/process.h"
#include "bench/harness/socket.h"

namespace tuplegrid::bench {

/// Hazelcast or Ignite, in one of the roles of jvm/Peer.java, which also times and checks the work.
class JvmPeer {
 public:
  JvmPeer(const std::filesystem::path& java, const std::string& role, Cores cores = Cores::both,
          std::uint16_t first_port = free_port());

  /// Such as "Ignite 2.18.0".
  const std::string& name() const { return name_; }

  /// Stores the whole population.
  void load();

  /// Adds listeners on a city and a threshold, up to this count. False if a minute isn't enough.
  bool listen(std::size_t count);

  Sample run(std::string_view work, Seconds length) { return {ask(work, length.count())}; }

  /// Does the work until the compiler has stopped making it faster.
  void warm_up(std::string_view work, Seconds length);

 private:
  double ask(std::string_view command, double amount);

  Process process_;
  std::string name_;
};

/// The `java` on PATH, if the peers have been fetched. Otherwise tells the contest.
std::optional<std::filesystem::path> find_java(Contest& contest);

/// Starts and loads an embedded peer in each of the roles, if there is Java.
std::deque<JvmPeer> start_jvm_peers(Contest& contest, const std::vector<std::string>& roles);

}  // namespace tuplegrid::bench
