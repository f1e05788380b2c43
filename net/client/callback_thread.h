#pragma once

#include <functional>
#include <memory>

#include "tuplegrid/batch.h"

namespace tuplegrid::net {

/// Runs tasks in order on a thread that starts with the first. Tasks must not throw.
class CallbackThread {
 public:
  explicit CallbackThread(Duration poll);
  ~CallbackThread();

  /// Once the thread has finished, the task runs at once instead.
  void post(std::function<void()> task);

  /// Whether the caller is a task of some CallbackThread.
  static bool is_current();

  /// Lets the thread run what was posted and end. Waits for that, unless called by a task.
  void finish();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tuplegrid::net
