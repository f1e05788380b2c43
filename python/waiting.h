#pragma once

// A wait in the grid can't be interrupted without ending its browser or its session. So one that
// must notice Ctrl-C or a cancellation goes in slices, each of which ends with a result or with
// nothing taken.

#include <algorithm>
#include <cstdio>

#include "python/interpreter.h"
#include "tuplegrid/space.h"
#include "tuplegrid/text.h"

namespace tuplegrid::python {

inline constexpr Duration slice = std::chrono::milliseconds(100);

class Slices {
 public:
  explicit Slices(Duration timeout) : timeout_(timeout) {}

  Duration next(Duration longest) {
    const Duration left = timeout_ == forever ? forever : timeout_ - (Clock::now() - start_);
    was_last_ = left <= longest;
    return std::clamp(left, no_wait, longest);
  }

  /// Only the main thread hears signals. Others keep their place among the waiters.
  Duration next_for_signals(Duration longest = slice) {
    return next(timeout_ <= longest || on_main_thread() ? longest : forever);
  }

  bool was_last() const { return was_last_; }

 private:
  using Clock = std::chrono::steady_clock;

  Duration timeout_;
  Clock::time_point start_ = Clock::now();
  bool was_last_ = false;
};

/// Repeats `attempt`, which takes a timeout and gives an optional, until that has a value. If a
/// signal's handler raises before Python has what `convert` makes of the value, it goes to `undo`.
template <class Attempt, class Convert, class Undo>
py::object wait_for(Duration timeout, const Attempt& attempt, const Convert& convert,
                    const Undo& undo, Duration longest = slice) {
  for (Slices slices(timeout); !slices.was_last();) {
    auto result = attempt(slices.next_for_signals(longest));
    try {
      check_signals();
      if (!result) continue;
      py::object converted = convert(*result);
      check_signals();
      return converted;
    } catch (const py::error_already_set&) {
      if (result) without_gil([&] { undo(*std::exchange(result, std::nullopt)); });
      throw;
    }
  }
  return py::none();
}

/// The last resort, for a take that was on its way when the interruption came. A newer entry of the
/// key wins, as it would have if this one had stayed.
inline void put_back(const Space& space, const Entry& entry) noexcept {
  try {
    space.put_if_absent(entry.tuple());
  } catch (const Error& error) {
    const std::string message =
        fmt::format("tuplegrid: an interrupted call took {} from {}, and can't put it back: {}\n",
                    entry.tuple(), space.name(), error.what());
    std::fputs(message.c_str(), stderr);
  }
}

inline void hand_back(Lock lock) noexcept {
  try {
    lock.release();
  } catch (const Error&) {
    // It has ended already, or does with this handle.
  }
}

}  // namespace tuplegrid::python
