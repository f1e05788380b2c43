#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

// A name service. A Registration, a NameWatch and a NameReference each have a thread, with which
// they go on after a lost session, and even after the server came back as a new grid.

namespace tuplegrid::patterns {

class Follower;

struct Instance {
  /// Stays the same as long as its Registration does.
  std::int64_t id = 0;
  /// Any text by which the instance is reached.
  std::string address;
  bool operator==(const Instance&) const = default;
};

/// The instances that are registered now, by id.
std::vector<Instance> look_up(const Grid& grid, std::string_view name);

/// One of any number of instances under a name. It vanishes with this handle, or with the session
/// if the process dies.
class [[nodiscard]] Registration {
 public:
  Registration(const Grid& grid, std::string_view name, std::string_view address);
  Registration(Registration&& other) noexcept;
  Registration& operator=(Registration&& other) noexcept;
  ~Registration();

  const Instance& instance() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Calls back with all the instances of a name, by id: at the start, and whenever they change. The
/// callback runs on the watch's thread, and must not end the watch. If it throws, it is called no
/// more, and the reason goes to standard error.
class [[nodiscard]] NameWatch {
 public:
  using Callback = std::function<void(const std::vector<Instance>&)>;

  NameWatch(const Grid& grid, std::string_view name, Callback callback);
  NameWatch(NameWatch&& other) noexcept;
  NameWatch& operator=(NameWatch&& other) noexcept;
  ~NameWatch();

 private:
  std::unique_ptr<Follower> follower_;
};

/// Finds a live instance of a name, and another when that one goes. Thread-safe.
class NameReference {
 public:
  NameReference(const Grid& grid, std::string_view name);
  NameReference(NameReference&& other) noexcept;
  NameReference& operator=(NameReference&& other) noexcept;
  ~NameReference();

  /// The same instance for as long as it is registered, and then one at random. It asks no server,
  /// so while the grid is away it goes by what it knew. Empty if none came within the timeout.
  std::optional<Instance> resolve(Duration timeout = forever) const;

  /// Says that an instance doesn't answer, which its caller learns before its session has timed
  /// out. It is passed over while there is one that hasn't failed.
  void report_failure(const Instance& instance) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tuplegrid::patterns
