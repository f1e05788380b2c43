#pragma once

#include <functional>
#include <thread>

#include "cli/descriptor.h"

namespace tuplegrid::cli {

/// While it lasts, Ctrl-C and SIGTERM don't end the process, but call `stop` on another thread.
/// The same signal a second time does end it. One at a time.
class Interruption {
 public:
  enum class Causes { signals, signals_or_reader_gone };

  explicit Interruption(std::function<void()> stop, Causes causes = Causes::signals_or_reader_gone);
  ~Interruption();

  /// True from the instant of the cause, which may be before `stop` has run.
  bool happened() const;

 private:
  bool wait(int milliseconds) const;

  Descriptor alarm_;
  Causes causes_;
  std::jthread waiter_;
};

}  // namespace tuplegrid::cli
