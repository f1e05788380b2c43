#pragma once

#include <functional>
#include <memory>

#include "engine/ids.h"
#include "tuplegrid/batch.h"

namespace asio {
class io_context;
}

namespace tuplegrid::net {

/// The time of day when the process started, plus what has passed since.
engine::Time system_time();

/// For a session, a member or a grid. Never 0 or 1.
std::uint64_t random_id();

/// A thread that runs an Asio context, and polls it for a while after each event.
class EventLoop {
 public:
  using Task = std::move_only_function<void()>;

  explicit EventLoop(Duration poll);
  ~EventLoop();

  asio::io_context& context() const;

  /// Any thread. Tasks that are still waiting when the loop stops are dropped.
  void post(Task task);

  /// Waits until the loop has run the task.
  void run(const std::function<void()>& task);

  /// Like `post`, but on the loop's thread the task runs as soon as `run_deferred` is called,
  /// which spares a reply a turn through the loop. The latest runs first.
  void defer(Task task);
  void run_deferred();

  /// On the loop's thread: calls `task` at that time, in place of the one set before.
  void set_alarm(engine::Time time, std::function<void()> task);

  /// Waits for the thread to end.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tuplegrid::net
