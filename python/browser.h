#pragma once

#include "python/lock.h"
#include "python/source.h"

namespace tuplegrid::python {

struct PythonBrowser {
  Handle<Source> handle;
  bool is_closed = false;
};

/// One call of `next_batch`: `wait` until it `is_over`, and then `deliver`, or at any point
/// `give_up`.
class Turn {
 public:
  Turn(PythonBrowser& browser, std::size_t limit, py::handle timeout)
      : browser_(browser),
        source_(browser.handle.get()),
        claim_(browser.handle),
        limit_(browser.is_closed ? 0 : limit),
        slices_(timeout.is_none() ? source_.timeout : duration_of(timeout)),
        is_over_(limit_ == 0 || !source_.held.empty()) {}

  bool is_over() const { return is_over_ || browser_.is_closed; }

  /// For a task. No lock is left to its loop, which may be blocked in a write to that very key.
  void wait_a_slice() {
    fetch(slices_.next(slice), true);
    if (!source_.has_reserved()) return;
    if (is_cancelled_) return without_gil([&] { source_.reservation->cancel(); });
    fetch(no_wait, true);
  }
  void cancel() { is_cancelled_ = true; }

  void wait_for_signals() {
    const Duration wait = slices_.next_for_signals();
    fetch(wait, source_.has_reserved() || (wait > no_wait && on_main_thread()));
  }

  py::list deliver() {
    const auto convert = [&]<class Item>(Item& item) {
      if constexpr (std::same_as<Item, Lock>) {
        return py::cast(
            PythonLock(browser_.handle.session(), std::move(item), PythonLock::Use::job));
      } else {
        return to_python(item);
      }
    };
    // The browser was closed under the call.
    if (source_.has_reserved()) without_gil([&] { source_.reservation->cancel(); });
    const std::size_t count = std::min(limit_, source_.held.size());
    py::list items;
    try {
      for (std::size_t at = 0; at < count; ++at)
        items.append(std::visit(convert, source_.held[at]));
      check_signals();
    } catch (const std::exception&) {
      // If Python dropped these locks, their deliveries would count.
      for (std::size_t at = 0; at < items.size(); ++at) {
        if (auto* lock = std::get_if<Lock>(&source_.held[at]))
          *lock = std::move(items[at].cast<PythonLock&>().handle.get());
      }
      throw;
    }
    for (std::size_t at = 0; at < count; ++at) source_.held.pop_front();
    claim_.reset();
    return items;
  }

  void give_up() {
    without_gil([&] { source_.give_back(); });
    claim_.reset();
  }

 private:
  void fetch(Duration timeout, bool may_be_interrupted) {
    const bool goes_on = without_gil([&] {
      return may_be_interrupted ? source_.fetch_or_reserve(limit_, timeout)
                                : source_.fetch(source_.held, limit_, timeout);
    });
    is_over_ = !goes_on || !source_.held.empty() || (slices_.was_last() && !source_.has_reserved());
  }

  PythonBrowser& browser_;
  Source& source_;
  std::optional<Handle<Source>::Claim> claim_;
  std::size_t limit_;
  Slices slices_;
  bool is_over_;
  bool is_cancelled_ = false;
};

inline py::list next_batch(PythonBrowser& browser, std::size_t limit, py::handle timeout) {
  Turn turn(browser, limit, timeout);
  try {
    while (!turn.is_over()) {
      turn.wait_for_signals();
      check_signals();
    }
    return turn.deliver();
  } catch (const std::exception&) {
    turn.give_up();
    throw;
  }
}

inline py::object next(PythonBrowser& browser, py::handle timeout) {
  const py::list items = next_batch(browser, 1, timeout);
  return items.empty() ? py::none() : py::object(items[0]);
}

inline void bind_browser(py::module_& module) {
  using namespace py::literals;
  py::class_<Turn>(module, "Turn")
      .def(py::init<PythonBrowser&, std::size_t, py::handle>(), py::keep_alive<1, 2>())
      .def("is_over", &Turn::is_over)
      .def("wait", &Turn::wait_a_slice)
      .def("cancel", &Turn::cancel)
      .def("deliver", &Turn::deliver)
      .def("give_up", &Turn::give_up);

  py::class_<PythonBrowser> type(module, "Browser");
  type.def("next", &next, "timeout"_a = py::none())
      .def("next_batch", &next_batch, "limit"_a, "timeout"_a = py::none())
      .def("close",
           [](PythonBrowser& self) {
             if (self.handle.is_inherited()) return;
             self.is_closed = true;
             self.handle.call([](Source& source) {
               source.close();
               if (source.reservation) source.reservation->close();
             });
           })
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__aiter__", [](const py::object& self) { return self; })
      .def("__next__", [](PythonBrowser& self) {
        py::object item = next(self, py::none());
        if (item.is_none()) throw py::stop_iteration();
        return item;
      });
  // asyncio is slow to import, so only those who use it pay for it.
  for (const char* name : {"next_async", "next_batch_async", "__anext__"}) {
    type.def(name, [name](const py::object& self, const py::args& arguments,
                          const py::kwargs& keywords) {
      return py::module_::import("tuplegrid._asyncio").attr(name)(self, *arguments, **keywords);
    });
  }
  type.attr("__class_getitem__") =
      checked(PyClassMethod_New(reinterpret_cast<PyObject*>(&Py_GenericAliasType)));
  close_on_leaving(type);
}

}  // namespace tuplegrid::python
