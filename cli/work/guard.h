#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <span>

#include "cli/descriptor.h"

namespace tuplegrid::cli {

/// A second process, which waits for this one to end, however it does, and then kills the process
/// groups on its list. Linux itself would kill only our children, and not what they started.
class Guard {
 public:
  /// A place on the list, in memory that the guard and starting commands share with us.
  struct Place {
    /// 0 while the place is free.
    std::atomic<pid_t> group = 0;
    /// The `errno` of a command that couldn't start.
    std::atomic<int> start_error = 0;
  };

  /// It forks, so it must come before any thread.
  explicit Guard(std::size_t places);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  std::span<Place> places() const { return places_; }

 private:
  Guard(std::size_t places, Pipe lifeline);

  std::span<Place> places_;
  Descriptor lifeline_;
  pid_t process_;
};

}  // namespace tuplegrid::cli
