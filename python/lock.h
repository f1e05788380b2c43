#pragma once

#include "python/handle.h"
#include "python/records.h"

namespace tuplegrid::python {

struct PythonLock {
  /// A job came from a LOCK browser, and `with` completes it. Any other lock is released.
  enum class Use : std::uint8_t { job, key };

  PythonLock(const SessionPointer& session, Lock&& lock, Use its_use)
      : entry(to_python(lock.entry())),
        token(lock.token()),
        use(its_use),
        handle(session, std::move(lock)) {}

  template <class Work>
  void end(const Work& work) {
    handle.call_alone(work);
    is_settled = true;
  }

  py::object tuple() const {
    // Without an entry, the C++ call throws the reason.
    return entry.is_none() ? to_python(handle.get().tuple()) : py::object(entry.attr("tuple"));
  }

  py::object release(py::handle value, py::handle delay) {
    const Duration wait = duration_of(delay);
    const std::optional<Tuple> replacement =
        value.is_none() ? std::optional<Tuple>() : tuple_of(value);
    std::optional<Version> version;
    end([&](Lock& lock) {
      if (!replacement) return lock.release(wait);
      version = lock.release(*replacement, wait);
    });
    return to_python(version);
  }

  void fail(const py::str& reason) {
    const std::string text = py::bytes(reason.attr("encode")("utf-8", "backslashreplace"));
    end([&](Lock& lock) { lock.fail(text); });
  }

  void leave(py::handle raised) {
    if (handle.is_inherited()) return;
    const auto hand_back = [](Lock& lock) { lock.release(); };
    if (raised.is_none()) {
      if (is_settled) return;
      return use == Use::job ? end([](Lock& lock) { lock.complete(); }) : end(hand_back);
    }
    try {
      // Ctrl-C, a cancellation or an exit is no fault of the job's.
      if (use == Use::key || !py::isinstance(raised, PyExc_Exception)) return end(hand_back);
      fail(py::str("{}: {}").format(type_name(raised), raised));
    } catch (const Error&) {
      // The lock has ended, or will with its handle. What was raised is the news.
    }
  }

  py::object entry;
  std::uint64_t token;
  Use use;
  Handle<Lock> handle;
  /// It was ended, or given to a batch or a transaction to end.
  bool is_settled = false;
};

inline void bind_lock(py::module_& module) {
  using namespace py::literals;
  py::class_<PythonLock>(module, "Lock")
      .def_readonly("entry", &PythonLock::entry)
      .def_readonly("token", &PythonLock::token)
      .def_property_readonly("tuple", &PythonLock::tuple)
      .def("__getitem__",
           [](const PythonLock& self, py::handle field) -> py::object {
             return self.tuple()[field];
           })
      .def("complete", [](PythonLock& self) { self.end([](Lock& lock) { lock.complete(); }); })
      .def("release", &PythonLock::release, "tuple"_a = py::none(), py::kw_only(), "delay"_a = 0)
      .def("fail", &PythonLock::fail, "reason"_a)
      .def(
          "extend",
          [](PythonLock& self, py::handle lease) {
            self.handle.call_alone(
                [length = duration_of(lease)](Lock& lock) { lock.extend(length); });
          },
          "lease"_a)
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__",
           [](PythonLock& self, py::handle, py::handle raised, py::handle) { self.leave(raised); });
}

}  // namespace tuplegrid::python
