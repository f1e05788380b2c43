#include "net/client/callback_thread.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "net/protocol/poller.h"

namespace tuplegrid::net {

namespace {

thread_local bool runs_callbacks = false;

}  // namespace

// The thread shares it, since a task may end the CallbackThread.
struct CallbackThread::State {
  explicit State(Duration poll) : poller(poll) {}

  void run() {
    runs_callbacks = true;
    std::vector<std::function<void()>> running;
    while (take(running)) {
      for (auto& task : running) std::exchange(task, nullptr)();
      running.clear();
    }
  }

  bool take(std::vector<std::function<void()>>& running) {
    if (!has_tasks) poller.poll([&] { return has_tasks.load(); });
    std::unique_lock lock(mutex);
    news.wait(lock, [&] { return !tasks.empty() || finishing; });
    running.swap(tasks);
    has_tasks = false;
    finished = running.empty();
    return !finished;
  }

  Poller poller;
  std::mutex mutex;
  std::condition_variable news;
  std::vector<std::function<void()>> tasks;
  std::atomic<bool> has_tasks = false;
  bool finishing = false;
  bool finished = false;
  bool started = false;
  std::thread thread;
};

CallbackThread::CallbackThread(Duration poll) : state_(std::make_shared<State>(poll)) {}
CallbackThread::~CallbackThread() { finish(); }

bool CallbackThread::is_current() { return runs_callbacks; }

void CallbackThread::post(std::function<void()> task) {
  std::unique_lock lock(state_->mutex);
  if (state_->finished) {
    lock.unlock();
    return task();
  }
  state_->tasks.push_back(std::move(task));
  if (!std::exchange(state_->started, true)) state_->thread = std::thread(&State::run, state_);
  lock.unlock();
  state_->has_tasks.store(true, std::memory_order_release);
  state_->news.notify_one();
}

void CallbackThread::finish() {
  std::unique_lock lock(state_->mutex);
  state_->finishing = true;
  state_->finished |= !state_->started;
  std::thread thread = std::move(state_->thread);
  lock.unlock();
  state_->news.notify_one();
  if (!thread.joinable()) return;
  thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

}  // namespace tuplegrid::net
