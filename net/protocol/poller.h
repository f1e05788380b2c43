#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "tuplegrid/batch.h"

namespace tuplegrid::net {

/// Waking a sleeping thread costs several times what a loopback round trip does, so a thread that
/// expects news polls for a while before it sleeps. Where that keeps failing (the other end is far
/// away, or slow), it polls ever more rarely. It yields between looks, so that on a busy machine
/// the thread that it waits for can run.
class Poller {
 public:
  explicit Poller(Duration patience) : patience_(patience) {}

  /// Calls `look` until that gives true, or patience runs out.
  template <class Look>
  bool poll(Look look) {
    if (patience_ <= no_wait) return false;
    if (skips_ > 0) return --skips_, false;
    thread_local Steady::time_point crowded_until;
    const Steady::time_point start = Steady::now();
    if (start < crowded_until) return false;
    Steady::duration taken{};
    do {
      if (look()) return misses_ = 0, true;
      std::this_thread::yield();
    } while ((taken = Steady::now() - start) < patience_);
    // A thread that computes keeps a yielded core for milliseconds, but makes way for one that
    // wakes.
    if (taken - patience_ > std::chrono::milliseconds(1))
      crowded_until =
          start + std::min<Steady::duration>(30 * taken, std::chrono::milliseconds(250));
    // Two ends that both sleep would each miss the other for ever, but for these later tries.
    misses_ = std::min(misses_ + 1, 8U);
    skips_ = (1U << misses_) / 8;
    return false;
  }

 private:
  using Steady = std::chrono::steady_clock;

  Duration patience_;
  unsigned misses_ = 0;
  unsigned skips_ = 0;
};

}  // namespace tuplegrid::net
