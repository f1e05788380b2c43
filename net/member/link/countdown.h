#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "net/protocol/poller.h"

namespace tuplegrid::net {

/// Lets one thread wait for some replies. Unlike std::latch it may end as soon as the wait does,
/// and it makes no system call when the replies come before the wait.
class Countdown {
 public:
  explicit Countdown(std::size_t count) : state_(count) {}

  void count_down() {
    if (state_.fetch_sub(1, std::memory_order_acq_rel) == (asleep | 1))
      futex(FUTEX_WAKE_PRIVATE, 1);
  }

  void wait(Duration poll) {
    const auto done = [&] { return state_.load(std::memory_order_acquire) == 0; };
    if (done() || Poller(poll).poll(done)) return;
    for (std::uint32_t state = 0; (state = state_.fetch_or(asleep) | asleep) != asleep;) {
      futex(FUTEX_WAIT_PRIVATE, state);
    }
  }

 private:
  static constexpr std::uint32_t asleep = 1U << 31;

  void futex(int operation, std::uint32_t value) {
    syscall(SYS_futex, &state_, operation, value, nullptr, nullptr, 0);
  }

  std::atomic<std::uint32_t> state_;
};

}  // namespace tuplegrid::net
