#pragma once

#include <future>

#include "python/browser.h"
#include "python/options.h"

namespace tuplegrid::python {

/// A batch's operations, which reach the C++ Batch when it runs: the GIL is then given up once,
/// and not for each.
struct Plan {
  Space space;
  std::vector<std::function<void(Batch&)>> steps{};
  /// Which steps remove an entry.
  std::vector<std::size_t> takes{};
  bool waits = false;

  Batch to_batch() const {
    Batch batch = space.batch();
    for (const auto& step : steps) step(batch);
    return batch;
  }
};

inline py::list to_python(const SessionPointer& session, std::vector<Result>& results) {
  py::list list(results.size());
  for (std::size_t at = 0; at < results.size(); ++at) {
    Result& result = results[at];
    const py::object lock =
        result.lock ? py::cast(PythonLock(session, std::move(*result.lock), PythonLock::Use::key))
                    : py::none();
    list[at] = records.result(to_python(result.error), result.version, result.id,
                              to_python(result.entry), lock);
  }
  return list;
}

/// A plan under way. Results that Python hasn't claimed by its end are given back.
struct Flight {
  explicit Flight(Plan&& its_plan) : plan(std::move(its_plan)) {}
  Flight(const Flight&) = delete;
  ~Flight() {
    if (is_claimed || results.empty()) return;
    for (const std::size_t at : plan.takes) {
      if (results[at].entry) put_back(plan.space, *results[at].entry);
    }
    for (Result& result : results) {
      if (result.lock) hand_back(std::move(*result.lock));
    }
  }

  Plan plan;
  std::vector<Result> results;
  std::promise<void> landed;
  bool is_claimed = false;
};

class PythonBatch {
 public:
  explicit PythonBatch(const Handle<Space>& space) : handle_(space.session(), {space.get()}) {}

  std::size_t size() const { return handle_.get().steps.size(); }

  PythonBatch& add(std::function<void(Batch&)> step, Duration timeout = no_wait) {
    handle_.get().steps.push_back(std::move(step));
    handle_.get().waits |= timeout > slice;
    return *this;
  }

  PythonBatch& add_take(std::function<void(Batch&)> step, Duration timeout = no_wait) {
    handle_.get().takes.push_back(size());
    return add(std::move(step), timeout);
  }

  template <class End>
  PythonBatch& add_ending(PythonLock& lock, End end) {
    const Handle<Lock>::Claim claim(lock.handle);
    lock.is_settled = true;
    return add([end = std::move(end), moved = std::make_shared<Lock>(std::move(lock.handle.get()))](
                   Batch& batch) { end(batch, std::move(*moved)); });
  }

  py::list run() {
    const Handle<std::shared_ptr<Flight>> handle(handle_.session(),
                                                 std::make_shared<Flight>(take_plan()));
    Flight& flight = *handle.get();
    if (flight.plan.waits && on_main_thread()) {
      const std::future<void> landed = flight.landed.get_future();
      handle.call([](const std::shared_ptr<Flight>& shared) {
        shared->plan.to_batch().run([shared](std::vector<Result> results) {
          shared->results = std::move(results);
          shared->landed.set_value();
        });
      });
      while (without_gil([&] { return landed.wait_for(slice); }) != std::future_status::ready)
        check_signals();
    } else {
      without_gil([&] { flight.results = flight.plan.to_batch().run(); });
    }
    check_signals();
    py::list results = to_python(handle.session(), flight.results);
    check_signals();
    flight.is_claimed = true;
    return results;
  }

  void start(const py::function& done) {
    const auto tell = [session = handle_.session(),
                       shared = share_function(done)](std::vector<Result> results) {
      notify(*shared, [&] { (*shared)(to_python(session, results)); });
    };
    Handle<Plan>(handle_.session(), take_plan()).call([&](const Plan& plan) {
      plan.to_batch().run(tell);
    });
  }

 private:
  Plan take_plan() { return std::exchange(handle_.get(), Plan{handle_.get().space}); }

  Handle<Plan> handle_;
};

/// What `compare_and_put` expects: a version or a tuple.
inline std::variant<Version, Tuple> expectation_of(py::handle expected) {
  if (PyDict_Check(expected.ptr())) return tuple_of(expected);
  try {
    return expected.cast<Version>();
  } catch (const py::cast_error&) {
    throw py::type_error("what is expected is a version or a dict");
  }
}

/// `compare_and_take` of a Space or a Batch: with a key and a version, or with a tuple.
inline auto comparing_take(py::handle expected, std::optional<Version> version) {
  return [version, key = version ? key_of(expected) : Key(),
          tuple = version ? Tuple() : tuple_of(expected)](auto& target) -> decltype(auto) {
    return version ? target.compare_and_take(key, *version) : target.compare_and_take(tuple);
  };
}

/// `compare_and_put` of a Space or a Batch.
inline auto comparing_put(py::handle expected, py::handle value, const py::kwargs& keywords) {
  return [expectation = expectation_of(expected), tuple = tuple_of(value),
          options = options_of<PutOptions>(keywords)](auto& target) -> decltype(auto) {
    const Version* version = std::get_if<Version>(&expectation);
    return version ? target.compare_and_put(*version, tuple, options)
                   : target.compare_and_put(std::get<Tuple>(expectation), tuple, options);
  };
}

inline void bind_batch(py::module_& module) {
  using namespace py::literals;
  using Self = PythonBatch;
  py::class_<Self> type(module, "Batch");
  // Each gives the Python object that it was called on.
  const auto chain = [&](const char* name, auto method, const auto&... arguments) {
    type.def(name, method, py::return_value_policy::reference, arguments...);
  };
  chain(
      "put",
      [](Self& self, py::handle value, const py::kwargs& keywords) {
        return &self.add([tuple = tuple_of(value), options = options_of<PutOptions>(keywords)](
                             Batch& batch) { batch.put(tuple, options); });
      },
      "tuple"_a);
  chain(
      "put_if_absent",
      [](Self& self, py::handle value, const py::kwargs& keywords) {
        return &self.add([tuple = tuple_of(value), options = options_of<PutOptions>(keywords)](
                             Batch& batch) { batch.put_if_absent(tuple, options); });
      },
      "tuple"_a);
  chain(
      "compare_and_put",
      [](Self& self, py::handle expected, py::handle tuple, const py::kwargs& keywords) {
        return &self.add(comparing_put(expected, tuple, keywords));
      },
      "expected"_a, "tuple"_a);
  chain(
      "update",
      [](Self& self, py::handle key, const py::kwargs& keywords) {
        return &self.add([parts = key_of(key), update = options_of<Update>(keywords)](
                             Batch& batch) { batch.update(parts, update); });
      },
      "key"_a);
  chain(
      "get",
      [](Self& self, py::handle key, py::handle timeout) {
        const Duration wait = duration_of(timeout);
        return &self.add([parts = key_of(key), wait](Batch& batch) { batch.get(parts, wait); },
                         wait);
      },
      "key"_a, "timeout"_a = 0);
  chain(
      "take",
      [](Self& self, py::handle key, py::handle timeout) {
        const Duration wait = duration_of(timeout);
        return &self.add_take(
            [parts = key_of(key), wait](Batch& batch) { batch.take(parts, wait); }, wait);
      },
      "key"_a, "timeout"_a = 0);
  chain(
      "compare_and_take",
      [](Self& self, py::handle expected, std::optional<Version> version) {
        return &self.add_take(comparing_take(expected, version));
      },
      "expected"_a, "version"_a = py::none());
  chain(
      "lock",
      [](Self& self, py::handle key, const py::kwargs& keywords) {
        const auto options = options_of<LockOptions>(keywords);
        return &self.add(
            [parts = key_of(key), options](Batch& batch) { batch.lock(parts, options); },
            options.timeout);
      },
      "key"_a);
  chain(
      "complete",
      [](Self& self, PythonLock& held) {
        return &self.add_ending(held,
                                [](Batch& batch, Lock lock) { batch.complete(std::move(lock)); });
      },
      "lock"_a);
  chain(
      "release",
      [](Self& self, PythonLock& held, py::handle delay) {
        return &self.add_ending(held, [wait = duration_of(delay)](Batch& batch, Lock lock) {
          batch.release(std::move(lock), wait);
        });
      },
      "lock"_a, "delay"_a = 0);
  chain(
      "fail",
      [](Self& self, PythonLock& held, const std::string& reason) {
        return &self.add_ending(
            held, [reason](Batch& batch, Lock lock) { batch.fail(std::move(lock), reason); });
      },
      "lock"_a, "reason"_a);
  type.def("__len__", &Self::size).def("run", &Self::run).def("run", &Self::start, "done"_a);
}

}  // namespace tuplegrid::python
