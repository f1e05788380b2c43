#include "net/member/wire/event_loop.h"

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <future>
#include <random>
#include <thread>
#include <vector>

#include "net/protocol/poller.h"

namespace tuplegrid::net {

engine::Time system_time() {
  // Unlike std::chrono::steady_clock it runs on while the machine sleeps, as leases must.
  const auto since_boot = [] {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds(time.tv_sec) + engine::Time(time.tv_nsec);
  };
  static const engine::Time offset =
      std::chrono::system_clock::now().time_since_epoch() - since_boot();
  return offset + since_boot();
}

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(2)(device);
}

struct EventLoop::State {
  asio::io_context context{1};
  asio::steady_timer alarm{context};
  std::vector<Task> deferred;
  std::thread thread;
};

EventLoop::EventLoop(Duration poll) : state_(std::make_unique<State>()) {
  state_->thread = std::thread([this, poll] {
    asio::io_context& context = state_->context;
    const auto work = asio::make_work_guard(context);
    Poller poller(poll);
    while (!context.stopped()) {
      if (!poller.poll([&] { return context.poll_one() > 0; })) context.run_one();
      run_deferred();
    }
  });
}

EventLoop::~EventLoop() { stop(); }

asio::io_context& EventLoop::context() const { return state_->context; }

void EventLoop::post(Task task) { asio::post(state_->context, std::move(task)); }

void EventLoop::run(const std::function<void()>& task) {
  std::packaged_task<void()> packaged(task);
  std::future<void> done = packaged.get_future();
  post(std::move(packaged));
  done.get();
}

void EventLoop::defer(Task task) {
  if (!state_->context.get_executor().running_in_this_thread()) return post(std::move(task));
  state_->deferred.push_back(std::move(task));
}

void EventLoop::run_deferred() {
  while (!state_->deferred.empty()) {
    Task task = std::move(state_->deferred.back());
    state_->deferred.pop_back();
    task();
  }
}

void EventLoop::set_alarm(engine::Time time, std::function<void()> task) {
  state_->alarm.expires_after(time - system_time());
  state_->alarm.async_wait([task = std::move(task)](const std::error_code& cancelled) {
    if (!cancelled) task();
  });
}

void EventLoop::stop() {
  state_->context.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace tuplegrid::net
