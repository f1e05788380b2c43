#include "net/member/shard_thread.h"

#include <thread>

#include "net/protocol/poller.h"

namespace tuplegrid::net {

ShardThread::ShardThread(std::unique_ptr<engine::Store> store, const ShardOptions& options,
                         Duration poll, const CommitterFactory& make_committer)
    : loop_(poll) {
  const Clock& clock = *this;
  // The committer may enter as soon as it exists.
  const Visit visit(*this);
  shard_ = std::make_unique<Shard>(std::move(store), options, clock,
                                   make_committer ? make_committer(*this) : nullptr);
}

void ShardThread::wait_for_turn() {
  ++waiting_;
  // Most visits are over sooner than a sleeping thread could be woken.
  if (!Poller(std::chrono::microseconds(30)).poll([&] { return mutex_.try_lock(); })) mutex_.lock();
  --waiting_;
}

void ShardThread::wake_at(engine::Time time) {
  wakes_at_ = time;
  // Posts from different threads can overtake each other, so each looks up the latest time.
  loop_.post([this] {
    const engine::Time due = wakes_at_;
    if (due == engine::never) return;
    due <= now() ? run_due() : loop_.set_alarm(due, [this] { run_due(); });
  });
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
