#pragma once

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "net/http/refusal.h"

namespace tuplegrid::http {

/// How many threads' stacks fit in half of the process's limit on memory, against which they count
/// in full. Were they to take it all, the next allocation would end the server.
inline std::size_t affordable_threads() {
  rlimit data{};
  rlimit addresses{};
  getrlimit(RLIMIT_DATA, &data);
  getrlimit(RLIMIT_AS, &addresses);
  pthread_attr_t defaults{};
  std::size_t stack_bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  return std::min(data.rlim_cur, addresses.rlim_cur) / 2 / stack_bytes;
}

/// Threads for calls that block. They start as they are needed, up to a limit.
class Workers {
 public:
  /// What becomes of a task while every thread is busy.
  enum class Excess { waits, is_refused };

  Workers(std::size_t max_threads, Excess excess) : max_threads_(max_threads), excess_(excess) {}
  ~Workers() { finish(); }

  /// Throws a Refusal if the task won't run. The task must not throw.
  void post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (finishing_) throw Refusal({ErrorCode::closed, "the server is stopping"});
    if (unfinished_ >= max_threads_ && excess_ == Excess::is_refused) {
      throw Refusal::busy(fmt::format("{} requests that wait", max_threads_));
    }
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) {
      threads_.emplace_back([this] { work(); });
    }
    ++unfinished_;
    tasks_.push_back(std::move(task));
    news_.notify_one();
  }

  /// For a task that can be left out.
  void try_post(std::function<void()> task) {
    try {
      post(std::move(task));
    } catch (const std::exception&) {
      // The server is stopping, or has no thread to spare.
    }
  }

  /// Refuses new tasks, and waits for the others.
  void finish() {
    std::unique_lock lock(mutex_);
    finishing_ = true;
    const std::vector<std::jthread> ending = std::move(threads_);
    lock.unlock();
    news_.notify_all();
  }

  std::size_t unfinished() const {
    const std::lock_guard lock(mutex_);
    return unfinished_;
  }

 private:
  void work() {
    for (std::unique_lock lock(mutex_);; --unfinished_) {
      news_.wait(lock, [this] { return !tasks_.empty() || finishing_; });
      if (tasks_.empty()) return;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }

  std::size_t max_threads_;
  Excess excess_;
  mutable std::mutex mutex_;
  std::condition_variable news_;
  std::deque<std::function<void()>> tasks_;
  std::size_t unfinished_ = 0;
  bool finishing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace tuplegrid::http
