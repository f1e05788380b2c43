#pragma once

// Python functions in the forms that the grid calls, from any thread.

#include <stdexcept>

#include "python/records.h"

namespace tuplegrid::python {

/// For where the grid deals with a failure, as by ending a listener.
inline auto callback_of(py::handle function) {
  return [shared = share_function(function)](const auto&... arguments) {
    with_gil([&] {
      try {
        (*shared)(give(SessionPointer(), arguments)...);
      } catch (const py::error_already_set& error) {
        throw std::runtime_error(error.what());
      }
    });
  };
}

/// For a function whose answer the grid needs, and whose exception goes to the caller.
template <class Work>
void ask_python(const Work& work) {
  if (!with_gil(work)) throw Error(ErrorCode::closed, "Python is exiting");
}

/// Runs Python code whose failure has no caller to go to, and so goes to `sys.unraisablehook`.
template <class Work>
void notify(const py::function& function, const Work& work) {
  with_gil([&] {
    try {
      work();
    } catch (py::error_already_set& error) {
      error.discard_as_unraisable(function);
    }
  });
}

inline auto notification_of(py::handle function) {
  return [shared = share_function(function)](const auto&... arguments) {
    notify(*shared, [&] { (*shared)(give(SessionPointer(), arguments)...); });
  };
}

}  // namespace tuplegrid::python
