#pragma once

// How threads leave and enter the interpreter. The grid is never called with the GIL held, and
// takes it only to run a caller's function, so heartbeats go on however busy Python is.

#include <pthread.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <atomic>
#include <memory>

namespace tuplegrid::python {

namespace py = pybind11;

/// Rises in the child at each fork.
inline unsigned process_generation = 0;

/// The threads that are in `with_gil`, and whether that has stopped letting them in.
inline std::atomic<int> visitors = 0;
inline std::atomic<bool> is_exiting = false;

template <class Work>
auto without_gil(const Work& work) {
  struct Absence {
    PyThreadState* state = PyEval_SaveThread();
    ~Absence() {
      try {
        PyEval_RestoreThread(state);
      } catch (...) {
        // At exit, Python unwinds a daemon thread that asks for the GIL. That would run
        // destructors that need it, so the thread rests here instead.
        while (true) pause();
      }
    }
  } const absence;
  return work();
}

/// Python runs signal handlers on this thread alone, and exits on it.
inline bool on_main_thread() { return gettid() == getpid(); }

/// How many of a caller's functions this thread is inside, on the grid's behalf.
inline thread_local int callback_depth = 0;

/// Any thread. Gives false, and does nothing, if the interpreter's exit rules it out.
template <class Work>
bool with_gil(const Work& work) {
  struct Visit {
    Visit() { ++visitors, ++callback_depth; }
    ~Visit() {
      --callback_depth;
      if (--visitors == 0 && is_exiting) visitors.notify_all();
    }
  } const visit;
  if (is_exiting && !(on_main_thread() && Py_IsInitialized() != 0)) return false;
  const py::gil_scoped_acquire gil;
  work();
  return true;
}

inline void watch_exit_and_forks() {
  py::module_::import("atexit").attr("register")(py::cpp_function([] {
    is_exiting = true;
    without_gil([] {
      for (int inside = visitors; inside > 0; inside = visitors) visitors.wait(inside);
    });
  }));
  pthread_atfork(nullptr, nullptr, [] {
    ++process_generation;
    visitors = 0;
  });
}

/// A Python function that threads without the GIL can copy and drop.
inline std::shared_ptr<py::function> share_function(py::handle function) {
  return {new py::function(py::reinterpret_borrow<py::object>(function)),
          [](py::function* shared) { with_gil([&] { delete shared; }); }};
}

/// Throws what a signal's handler raises, such as KeyboardInterrupt.
inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// Owns what a function of Python's C API gave, or throws its error.
inline py::object checked(PyObject* made) {
  if (made == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

}  // namespace tuplegrid::python
