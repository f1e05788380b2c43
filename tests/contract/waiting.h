#pragma once

// Tests wait on conditions. A wait that runs out of patience throws, which fails its test.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

namespace tuplegrid::test {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long to wait for what should happen.
inline constexpr auto patience = 20s;

/// How long to watch for what should not.
inline constexpr auto moment = 10ms;

/// Whether the condition came to hold. For what nobody signals.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// For where the passing of time is itself what a test is about.
void pass_time_until(Clock::time_point time);

/// Carries items between threads. Copies share their items, so a copy serves as a callback.
template <class Item>
class Mailbox {
 public:
  void operator()(Item item) const {
    const std::shared_ptr<State> state = state_;
    const std::lock_guard lock(state->mutex);
    state->items.push_back(std::move(item));
    state->arrived.notify_all();
  }

  bool has_mail(Clock::duration timeout = moment) const {
    std::unique_lock lock(state_->mutex);
    return state_->arrived.wait_for(lock, timeout, [this] { return !state_->items.empty(); });
  }

  /// One thread at a time.
  Item next() const {
    if (!has_mail(patience)) throw std::runtime_error("nothing arrived");
    const std::lock_guard lock(state_->mutex);
    Item item = std::move(state_->items.front());
    state_->items.pop_front();
    return item;
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable arrived;
    std::deque<Item> items;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Raised once, by any thread. Copies share it.
class Signal {
 public:
  void raise() const;
  bool is_raised(Clock::duration timeout = moment) const;
  void wait() const;

 private:
  Mailbox<bool> mailbox_;
};

/// Work on a thread of its own, which has begun when the constructor returns.
class Background {
 public:
  explicit Background(std::function<void()> work);

  bool is_waiting(Clock::duration watched_for = moment) const;

  /// Waits for the end, and throws what the work threw.
  void join();

 private:
  Signal ended_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

/// Runs `work(0)` to `work(count - 1)` side by side, and throws what any of them threw.
void in_parallel(int count, const std::function<void(int)>& work);

}  // namespace tuplegrid::test
