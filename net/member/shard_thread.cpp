#include "net/member/shard_thread.h"

#include <thread>

namespace tuplegrid::net {

ShardThread::ShardThread(const ShardOptions& options, Duration poll,
                         const CommitterFactory& make_committer)
    : loop_(poll) {
  const Clock& clock = *this;
  shard_ =
      std::make_unique<Shard>(options, clock, make_committer ? make_committer(*this) : nullptr);
}

void ShardThread::wake_at(engine::Time time) {
  wakes_at_ = time;
  // Alarms are set in the order of these calls, so the last one set is the one wanted.
  loop_.post(
      [this, time] { time <= now() ? run_due() : loop_.set_alarm(time, [this] { run_due(); }); });
}

void ShardThread::run_due() {
  // A mutex isn't fair, and slice upon slice would keep it from those who sleep on it.
  constexpr std::chrono::microseconds courtesy(200);
  for (const engine::Time end = now() + courtesy; waiting_ > 0 && now() < end;) {
    std::this_thread::yield();
  }
  if (const Visit shard = enter()) {
    wakes_at_ = engine::never;
    shard->run_due();
  }
}

void ShardThread::stop() {
  loop_.stop();
  // The shard ends outside the mutex, since its committer may be waiting to enter.
  std::unique_ptr<Shard> ended;
  const std::lock_guard lock(mutex_);
  ended = std::move(shard_);
}

}  // namespace tuplegrid::net
