#pragma once

#include "python/space.h"

namespace tuplegrid::python {

struct PythonTransaction {
  template <class Work>
  void end(const Work& work) {
    is_ended = true;
    handle.call_alone(work);
  }

  /// A method of Transaction that takes a space and a key, and whatever follows.
  template <auto Method, class... More>
  py::object by_key(const SpaceHandle& in, py::handle key, const More&... more) {
    const Space& space = in.get();
    const Key parts = key_of(key);
    return to_python(handle.call_alone(
        [&](Transaction& transaction) { return (transaction.*Method)(space, parts, more...); }));
  }

  template <class End>
  void entrust(PythonLock& held, const End& end_lock) {
    const Handle<Lock>::Claim claim(held.handle);
    Lock& lock = held.handle.get();
    handle.call_alone([&](Transaction& transaction) { end_lock(transaction, lock); });
    held.is_settled = true;
  }

  Handle<Transaction> handle;
  bool is_ended = false;
};

inline void bind_transaction(py::module_& module) {
  using namespace py::literals;
  using Self = PythonTransaction;
  py::class_<Self> type(module, "Transaction");
  type.def("get", &Self::by_key<&Transaction::get>, "space"_a, "key"_a);
  type.def("take", &Self::by_key<&Transaction::take>, "space"_a, "key"_a);
  type.def(
      "update",
      [](Self& self, const SpaceHandle& space, py::handle key, const py::kwargs& keywords) {
        return self.by_key<&Transaction::update>(space, key, options_of<Update>(keywords));
      },
      "space"_a, "key"_a);
  type.def(
      "put",
      [](Self& self, const SpaceHandle& in, py::handle value, const py::kwargs& keywords) {
        self.handle.call_alone(
            [&space = in.get(), tuple = tuple_of(value),
             options = options_of<PutOptions>(keywords)](Transaction& transaction) {
              transaction.put(space, tuple, options);
            });
      },
      "space"_a, "tuple"_a);
  // A lock that Python dropped before the commit would be lost.
  const py::keep_alive<1, 2> keep_lock;
  type.def(
      "complete",
      [](Self& self, PythonLock& lock) { self.entrust(lock, std::mem_fn(&Transaction::complete)); },
      "lock"_a, keep_lock);
  type.def(
      "release",
      [](Self& self, PythonLock& held, py::handle delay) {
        self.entrust(held, [wait = duration_of(delay)](Transaction& transaction, Lock& lock) {
          transaction.release(lock, wait);
        });
      },
      "lock"_a, "delay"_a = 0, keep_lock);
  type.def("commit", [](Self& self) { self.end(std::mem_fn(&Transaction::commit)); });
  type.def("roll_back", [](Self& self) { self.end(std::mem_fn(&Transaction::roll_back)); });
  type.def("__enter__", [](const py::object& self) { return self; });
  type.def("__exit__", [](Self& self, py::handle, py::handle raised, py::handle) {
    if (self.is_ended || self.handle.is_inherited()) return;
    self.end(std::mem_fn(raised.is_none() ? &Transaction::commit : &Transaction::roll_back));
  });
}

}  // namespace tuplegrid::python
