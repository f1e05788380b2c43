#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "net/member/wire/event_loop.h"
#include "net/shard/shard.h"

namespace tuplegrid::net {

class ShardThread;

/// Makes a shard's committer, which reports back through `ShardThread::enter`.
using CommitterFactory = std::function<std::unique_ptr<Committer>(ShardThread&)>;

/// Drives a shard with real time. Any thread enters it under one mutex, and its own loop runs its
/// connections, its timers and its long work.
class ShardThread final : Clock {
 public:
  ShardThread(std::unique_ptr<engine::Store> store, const ShardOptions& options, Duration poll,
              const CommitterFactory& make_committer);
  ~ShardThread() { stop(); }

  EventLoop& loop() { return loop_; }

  /// The shard, to one thread alone while the visit lasts. It is null once it has stopped.
  class Visit {
   public:
    explicit Visit(ShardThread& thread) : thread_(thread) {
      if (thread_.mutex_.try_lock()) return;
      thread_.wait_for_turn();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      if (*this) thread_.settle();
      thread_.mutex_.unlock();
    }

    explicit operator bool() const { return thread_.shard_ != nullptr; }
    Shard* operator->() const { return thread_.shard_.get(); }

   private:
    ShardThread& thread_;
  };

  Visit enter() { return Visit(*this); }

  void stop();

 private:
  engine::Time now() const override { return system_time(); }

  void settle() {
    shard_->settle();
    if (shard_->next_due() < wakes_at_.load()) wake_at(shard_->next_due());
  }
  void wait_for_turn();
  void wake_at(engine::Time time);
  void run_due();

  std::mutex mutex_;
  std::atomic<unsigned> waiting_ = 0;
  std::atomic<engine::Time> wakes_at_ = engine::never;
  std::unique_ptr<Shard> shard_;
  EventLoop loop_;
};

}  // namespace tuplegrid::net
