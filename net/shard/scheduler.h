#pragma once

#include <functional>
#include <map>

#include "engine/intrusive_list.h"
#include "net/shard/host.h"

namespace tuplegrid::net {

/// Work that a shard will do later, unless the job has ended by then. It may end itself as the
/// last thing that it does.
class Job : public engine::ListNode<> {
 public:
  explicit Job(std::function<void()> work) : work_(std::move(work)) {}
  ~Job() { cancel(); }

  void cancel();

 private:
  friend class Scheduler;
  using Timers = std::multimap<engine::Time, Job*>;

  std::function<void()> work_;
  Timers* timers_ = nullptr;
  Timers::iterator timer_;
};

/// One turn of long work, which is short enough that no request waits noticeably behind it.
class Slice {
 public:
  explicit Slice(const Clock& clock) : clock_(clock) {}

  /// Whether there is time for one more step. There always is for the first.
  bool has_time();

 private:
  const Clock& clock_;
  engine::Time end_{};
  unsigned steps_ = 0;
};

/// Decides when a shard's jobs run. A job is scheduled in one way at a time: the latest.
class Scheduler {
 public:
  explicit Scheduler(const Clock& clock) : clock_(clock) {}

  engine::Time now() const { return clock_.now(); }
  /// Some time during this visit to the shard, which saves a batch a look at the clock for each
  /// put.
  engine::Time recently() { return recently_ != engine::Time() ? recently_ : recently_ = now(); }

  const Clock& clock() const { return clock_; }
  Slice slice() const { return Slice(clock_); }

  /// Before the next request.
  void soon(Job& job) { enqueue(soon_, job); }

  /// In turn with other long work, and with requests between the turns.
  void later(Job& job) { enqueue(later_, job); }

  void after(Job& job, std::chrono::nanoseconds wait);

  void run_soon() {
    while (!soon_.empty()) run(soon_.front());
    recently_ = {};
  }

  /// Runs a slice's worth of the jobs whose time has come, and one turn of long work.
  void run_due();

  /// When `run_due` next has something to do: a time in the past, a later one, or `never`.
  engine::Time next_due() const {
    if (!later_.empty()) return {};
    return timers_.empty() ? engine::never : timers_.begin()->first;
  }

 private:
  static void enqueue(engine::IntrusiveList<Job>& queue, Job& job) {
    job.cancel();
    queue.push_back(job);
  }
  static void run(Job& job);

  const Clock& clock_;
  engine::IntrusiveList<Job> soon_;
  engine::IntrusiveList<Job> later_;
  Job::Timers timers_;
  engine::Time recently_{};
};

}  // namespace tuplegrid::net
