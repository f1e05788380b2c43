#pragma once

#include "python/batch.h"

namespace tuplegrid::python {

using SpaceHandle = Handle<Space>;
using ListenerHandle = Handle<std::shared_ptr<Listener>>;

/// A method of Space that takes a tuple and PutOptions.
template <auto Put>
py::object put_with(const SpaceHandle& self, py::handle value, const py::kwargs& keywords) {
  const Tuple tuple = tuple_of(value);
  const auto options = options_of<PutOptions>(keywords);
  return py::cast(self.call([&](const Space& space) { return (space.*Put)(tuple, options); }));
}

/// A method of Space that takes just a filter.
template <auto Ask>
auto ask_with(const SpaceHandle& self, std::string condition, const py::args& parameters) {
  const Filter filter = filter_of(std::move(condition), parameters);
  return self.call([&](const Space& space) { return (space.*Ask)(filter); });
}

inline Source taking(const Space& space, const Filter& filter, const BrowserOptions& options) {
  Source source = source_of(space.take_browser(filter, options), options);
  source.reservation = std::make_unique<Reservation>(space, filter, options);
  return source;
}

/// One slice of a take by key, which waits for a lock instead where Ctrl-C may come.
inline std::optional<Entry> take_by_key(const Space& space, const Key& key, Duration wait) {
  if (wait == no_wait || !on_main_thread())
    return without_gil([&] { return space.take(key, wait); });
  if (auto entry = without_gil([&] { return space.take(key); })) return entry;
  std::optional<Lock> held =
      without_gil([&] { return space.lock(key, {.timeout = wait, .wait_for_entry = true}); });
  if (!held) return std::nullopt;
  try {
    check_signals();
  } catch (const py::error_already_set&) {
    without_gil([&] { hand_back(std::move(*held)); });
    throw;
  }
  return without_gil([&] { return take_locked(std::move(*held)); });
}

/// Waits for the entry that `attempt` reads or takes, given the space, a timeout and the GIL.
template <bool Takes, class Attempt>
py::object await_entry(const SpaceHandle& self, Duration timeout, const Attempt& attempt) {
  const Space& space = self.get();
  const auto start = std::chrono::steady_clock::now();
  const auto attempt_a_slice = [&](Duration wait) -> std::optional<Entry> {
    try {
      return attempt(space, wait);
    } catch (const Error& error) {
      // A take waits for a lock for as long as its whole timeout, of which a slice knows nothing.
      if (error.code() != ErrorCode::locked || std::chrono::steady_clock::now() - start >= timeout)
        throw;
      return std::nullopt;
    }
  };
  return wait_for(
      timeout, attempt_a_slice, [](const Entry& entry) { return to_python(entry); },
      [&](const Entry& entry) {
        if (Takes) put_back(space, entry);
      });
}

inline py::object lock(const SpaceHandle& self, py::handle key, const py::kwargs& keywords) {
  const Key parts = key_of(key);
  auto options = options_of<LockOptions>(keywords);
  const auto attempt = [&](Duration wait) {
    options.timeout = wait;
    return self.call([&](const Space& space) { return space.lock(parts, options); });
  };
  const auto convert = [&](Lock& held) {
    return py::cast(PythonLock(self.session(), std::move(held), PythonLock::Use::key));
  };
  return wait_for(options.timeout, attempt, convert, hand_back);
}

inline void bind_operations_by_key(py::class_<SpaceHandle>& type) {
  using namespace py::literals;
  type.def("put", &put_with<&Space::put>, "tuple"_a);
  type.def("add", &put_with<&Space::add>, "tuple"_a);
  type.def("put_if_absent", &put_with<&Space::put_if_absent>, "tuple"_a);
  type.def(
      "compare_and_put",
      [](const SpaceHandle& self, py::handle expected, py::handle tuple,
         const py::kwargs& keywords) {
        return self.call(comparing_put(expected, tuple, keywords));
      },
      "expected"_a, "tuple"_a);
  type.def(
      "update",
      [](const SpaceHandle& self, py::handle key, const py::kwargs& keywords) {
        return to_python(
            self.call([parts = key_of(key), update = options_of<Update>(keywords)](
                          const Space& space) { return space.update(parts, update); }));
      },
      "key"_a);
  type.def(
      "get",
      [](const SpaceHandle& self, py::handle key, py::handle timeout) {
        return await_entry<false>(self, duration_of(timeout),
                                  [parts = key_of(key)](const Space& space, Duration wait) {
                                    return without_gil([&] { return space.get(parts, wait); });
                                  });
      },
      "key"_a, "timeout"_a = 0);
  type.def(
      "take",
      [](const SpaceHandle& self, py::handle key, py::handle timeout) {
        return await_entry<true>(self, duration_of(timeout),
                                 [parts = key_of(key)](const Space& space, Duration wait) {
                                   return take_by_key(space, parts, wait);
                                 });
      },
      "key"_a, "timeout"_a = 0);
  type.def(
      "compare_and_take",
      [](const SpaceHandle& self, py::handle expected, std::optional<Version> version) {
        return await_entry<true>(
            self, no_wait,
            [take = comparing_take(expected, version)](const Space& space, Duration) {
              return without_gil([&] { return take(space); });
            });
      },
      "expected"_a, "version"_a = py::none());
  type.def("lock", &lock, "key"_a);
  type.def("batch", [](const SpaceHandle& self) { return PythonBatch(self); });
  type.def(
      "check",
      [](const SpaceHandle& self, py::handle value) {
        self.call([tuple = tuple_of(value)](const Space& space) { space.check(tuple); });
      },
      "tuple"_a);
}

/// A method that gives a browser over what `open` makes of a filter and options.
template <class Options, class Open>
auto opening(Open open) {
  return [open](const SpaceHandle& self, std::string condition, const py::args& parameters,
                const py::kwargs& keywords) {
    const Filter filter = filter_of(std::move(condition), parameters);
    const auto options = options_of<Options>(keywords);
    return PythonBrowser{
        self.derive([&](const Space& space) { return open(space, filter, options); })};
  };
}

// The C++ forms of these two would begin again with each slice, at the cost of a pass over the
// space.

inline py::object get_any(const SpaceHandle& self, std::string condition,
                          const py::args& parameters, py::handle timeout) {
  const Filter filter = filter_of(std::move(condition), parameters);
  const Duration wait = duration_of(timeout);
  if (wait <= slice) {
    return to_python(self.call([&](const Space& space) { return space.get_any(filter, wait); }));
  }
  PythonBrowser browser{self.derive([&](const Space& space) {
    Source later = source_of(space.get_browser(filter, {.scope = TimeScope::new_entries}), {});
    if (auto entry = space.get_any(filter)) later.held.emplace_back(std::move(*entry));
    return later;
  })};
  return next(browser, timeout);
}

inline py::object take_any(const SpaceHandle& self, std::string condition,
                           const py::args& parameters, py::handle timeout) {
  const Filter filter = filter_of(std::move(condition), parameters);
  const BrowserOptions options{.timeout = duration_of(timeout)};
  PythonBrowser browser{
      self.derive([&](const Space& space) { return taking(space, filter, options); })};
  return next(browser, py::none());
}

inline py::object give(const SessionPointer& session, Listener listener) {
  auto shared = std::make_shared<Listener>(std::move(listener));
  session->listeners.insert(shared);
  return py::cast(ListenerHandle(session, std::move(shared)));
}

inline py::object give(const SessionPointer& session, Space space) {
  return py::cast(SpaceHandle(session, std::move(space)));
}

inline py::object listen(const SpaceHandle& self, std::string condition, const py::args& parameters,
                         const py::kwargs& keywords) {
  if (!keywords.contains("callback")) throw py::type_error("listen needs a function as callback=");
  const auto callback = callback_of(keywords.attr("pop")("callback"));
  const Filter filter = filter_of(std::move(condition), parameters);
  const auto options = options_of<ListenOptions>(keywords);
  return give(self.session(), self.call([&](const Space& space) {
    return space.listen(filter, callback, options);
  }));
}

inline void bind_operations_by_filter(py::class_<SpaceHandle>& type) {
  using namespace py::literals;
  const py::arg_v everything = "filter"_a = "";
  type.def("count", &ask_with<&Space::count>, everything);
  type.def("explain", &ask_with<&Space::explain>, everything);
  type.def("clear", &ask_with<&Space::clear>, everything);
  type.def("get_any", &get_any, everything, "timeout"_a = 0);
  type.def("take_any", &take_any, everything, "timeout"_a = 0);
  type.def("listen", &listen, everything);
  type.def("query",
           opening<QueryOptions>([](const Space& space, const Filter& filter, const auto& options) {
             return source_of(space.query(filter, options));
           }),
           everything);
  type.def(
      "get_browser",
      opening<BrowserOptions>([](const Space& space, const Filter& filter, const auto& options) {
        return source_of(space.get_browser(filter, options), options);
      }),
      everything);
  type.def("take_browser", opening<BrowserOptions>(&taking), everything);
  type.def(
      "lock_browser",
      opening<BrowserOptions>([](const Space& space, const Filter& filter, const auto& options) {
        return source_of(space.lock_browser(filter, options), options);
      }),
      everything);
  type.def(
      "event_browser",
      opening<ListenOptions>([](const Space& space, const Filter& filter, const auto& options) {
        return source_of(space.event_browser(filter, options), options);
      }),
      everything);
}

inline bool wait_for_seeders(const SpaceHandle& self, std::size_t count, py::handle timeout) {
  for (Slices slices(duration_of(timeout)); !slices.was_last(); check_signals()) {
    const Duration wait = slices.next_for_signals();
    if (self.call([&](const Space& space) { return space.wait_for_seeders(count, wait); }))
      return true;
  }
  return false;
}

inline void bind_space(py::module_& module) {
  py::class_<ListenerHandle> listener(module, "Listener");
  listener.def_property_readonly("error", [](const ListenerHandle& self) {
    return to_python(self.call([](const auto& shared) { return shared->error(); }));
  });
  listener.def("close", [](const ListenerHandle& self) {
    if (self.is_inherited()) return;
    self.call([](const auto& shared) { shared->close(); });
    self.session()->listeners.erase(self.get());
  });
  close_on_leaving(listener);

  py::class_<SpaceHandle> type(module, "Space");
  type.def_property_readonly("name", [](const SpaceHandle& self) { return self.get().name(); });
  type.def("definition", [](const SpaceHandle& self) {
    return to_python(self.call(std::mem_fn(&Space::definition)));
  });
  type.def("seed", [](const SpaceHandle& self) { self.call(std::mem_fn(&Space::seed)); });
  type.def("wait_for_seeders", &wait_for_seeders, py::arg("count"), py::arg("timeout") = INFINITY);
  bind_operations_by_key(type);
  bind_operations_by_filter(type);
}

}  // namespace tuplegrid::python
