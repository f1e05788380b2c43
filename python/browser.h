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
        limit_(limit),
        slices_(timeout.is_none() ? source_.timeout : duration_of(timeout)),
        is_over_(limit == 0 || !source_.held.empty()) {}

  bool is_over() const { return is_over_ || browser_.is_closed; }

  void wait_a_slice() { fetch(slices_.next(slice)); }
  void wait_for_signals() { fetch(slices_.next_for_signals()); }

  py::list deliver() {
    const auto convert = [&]<class Item>(Item& item) {
      if constexpr (std::same_as<Item, Lock>) {
        return py::cast(
            PythonLock(browser_.handle.session(), std::move(item), PythonLock::Use::job));
      } else {
        return to_python(item);
      }
    };
    const std::size_t count = std::min(limit_, source_.held.size());
    py::list items(count);
    for (std::size_t at = 0; at < count; ++at) items[at] = std::visit(convert, source_.held[at]);
    check_signals();
    for (std::size_t at = 0; at < count; ++at) source_.held.pop_front();
    claim_.reset();
    return items;
  }

  void give_up() {
    without_gil([&] { source_.give_back(); });
    claim_.reset();
  }

 private:
  void fetch(Duration timeout) {
    const bool goes_on = without_gil([&] { return source_.fetch(source_.held, limit_, timeout); });
    is_over_ = !goes_on || !source_.held.empty() || slices_.was_last();
  }

  PythonBrowser& browser_;
  Source& source_;
  std::optional<Handle<Source>::Claim> claim_;
  std::size_t limit_;
  Slices slices_;
  bool is_over_;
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
      .def("deliver", &Turn::deliver)
      .def("give_up", &Turn::give_up);

  py::class_<PythonBrowser> type(module, "Browser");
  type.def("next", &next, "timeout"_a = py::none())
      .def("next_batch", &next_batch, "limit"_a, "timeout"_a = py::none())
      .def("close",
           [](PythonBrowser& self) {
             if (self.handle.is_inherited()) return;
             self.is_closed = true;
             self.handle.call([](Source& source) { source.close(); });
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
