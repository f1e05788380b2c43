#include "tests/contract/waiting.h"

namespace tuplegrid::test {

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + patience;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

void pass_time_until(Clock::time_point time) { std::this_thread::sleep_until(time); }

void Signal::raise() const { mailbox_(true); }

bool Signal::is_raised(Clock::duration timeout) const { return mailbox_.has_mail(timeout); }

void Signal::wait() const {
  if (!is_raised(patience)) throw std::runtime_error("a signal never came");
}

Background::Background(std::function<void()> work) {
  const Signal begun;
  thread_ = std::jthread([this, begun, run = std::move(work)] {
    begun.raise();
    try {
      run();
    } catch (...) {
      failure_ = std::current_exception();
    }
    ended_.raise();
  });
  begun.wait();
}

bool Background::is_waiting(Clock::duration watched_for) const {
  return !ended_.is_raised(watched_for);
}

void Background::join() {
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void in_parallel(int count, const std::function<void(int)>& work) {
  std::deque<Background> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back([&work, index] { work(index); });
  for (Background& thread : threads) thread.join();
}

}  // namespace tuplegrid::test
