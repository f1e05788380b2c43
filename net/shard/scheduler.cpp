#include "net/shard/scheduler.h"

#include <utility>

namespace tuplegrid::net {

void Job::cancel() {
  unlink();
  if (timers_ != nullptr) std::exchange(timers_, nullptr)->erase(timer_);
}

bool Slice::has_time() {
  constexpr std::chrono::microseconds length(150);
  // A simulated clock stands still during a turn, so steps are counted too.
  constexpr unsigned most_steps = 256;
  if (++steps_ == 1) {
    end_ = clock_.now() + length;
    return true;
  }
  return steps_ <= most_steps && clock_.now() < end_;
}

void Scheduler::after(Job& job, std::chrono::nanoseconds wait) {
  job.cancel();
  const engine::Time due = engine::after(now(), wait);
  if (due == engine::never) return;
  job.timers_ = &timers_;
  job.timer_ = timers_.emplace(due, &job);
}

void Scheduler::run(Job& job) {
  job.cancel();
  // A copy, since the job may end itself.
  const std::function<void()> work = job.work_;
  work();
}

void Scheduler::run_due() {
  const engine::Time start = now();
  for (Slice turn = slice();
       !timers_.empty() && timers_.begin()->first <= start && turn.has_time();) {
    run(*timers_.begin()->second);
    run_soon();
  }
  if (!later_.empty()) run(later_.front());
}

}  // namespace tuplegrid::net
