#pragma once

// The patterns' tests use the contract suite's fixture, and so run on each of its deployments.
// Those with other processes run on each that has an address, and those with a relay where it can
// stand before all of a client's traffic.

#include <sys/types.h>

#include <cstdio>
#include <functional>
#include <string>

#include "tests/contract/outage.h"
#include "tuplegrid/patterns/options.h"

namespace tuplegrid::test {

using patterns::Values;

std::vector<DeploymentTraits> deployments_with_an_address();

/// What a child process does. It is a constant of a test's file, so that the child, which is this
/// program again, has it too.
class Role {
 public:
  using Work = std::function<void(const Grid& grid, const std::string& argument)>;

  explicit Role(Work work, Duration session_timeout = patience);

  /// Gives the exit status.
  static int play(std::size_t number, const std::string& address, const std::string& argument);

  std::size_t number() const { return number_; }

 private:
  Work work_;
  Duration session_timeout_;
  std::size_t number_;
};

/// In a child: ends its parent's `await_ready`.
void say_ready();

/// The same, and then holds whatever it holds until it is killed.
[[noreturn]] void hold_until_killed();

/// It is killed, at the latest, with this object or this program.
class Child {
 public:
  Child(const Deployment& deployment, const Role& role, const std::string& argument = "");
  Child(const Child&) = delete;
  ~Child();

  /// These throw if it fails instead.
  void await_ready() const;
  void join();

  void kill();

 private:
  pid_t id_ = 0;
  int output_ = -1;
};

/// Runs `count` children side by side, each with its number as its argument, to their end.
void in_processes(const Deployment& deployment, const Role& role, int count);

}  // namespace tuplegrid::test
