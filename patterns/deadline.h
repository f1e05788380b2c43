#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "tuplegrid/duration.h"

namespace tuplegrid::patterns {

/// The end of a timeout that spans several waits.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  // A century stands for `forever`, which would overflow the clock.
  explicit Deadline(Duration timeout)
      : time_(Clock::now() + std::clamp<Duration>(timeout, no_wait, std::chrono::years(100))) {}

  Clock::time_point time() const { return time_; }
  Duration left() const { return std::max<Duration>(time_ - Clock::now(), no_wait); }

 private:
  Clock::time_point time_;
};

/// Gives false if it was stopped.
inline bool pause(const std::stop_token& stop, Duration length) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, Deadline(length).time(),
                                           [] { return false; });
  return !stop.stop_requested();
}

}  // namespace tuplegrid::patterns
