#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace tuplegrid::net {

/// Bounds what a session's callback forms hold until their callbacks have run, so that a producer
/// which outruns the disk, the network or its callbacks waits rather than fills the memory.
class SendWindow {
 public:
  /// A batch of any size passes once the window isn't full, or if it mustn't wait.
  void take(std::size_t bytes, bool may_wait) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return !may_wait || used_bytes_ < limit_bytes; });
    used_bytes_ += bytes;
  }

  void give_back(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    used_bytes_ -= bytes;
    has_room_.notify_all();
  }

 private:
  static constexpr std::size_t limit_bytes = std::size_t{64} << 20;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::size_t used_bytes_ = 0;
};

}  // namespace tuplegrid::net
