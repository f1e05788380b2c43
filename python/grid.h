#pragma once

#include "python/cluster.h"
#include "python/transaction.h"

namespace tuplegrid::python {

using GridHandle = Handle<Grid&>;

/// Each with the generation of the process that opened it. Guarded by the GIL.
inline std::vector<std::pair<std::weak_ptr<Session>, unsigned>> sessions;

inline GridHandle handle_of(Grid grid) {
  const auto session = SessionPointer(new Session{std::move(grid)}, [](Session* ended) {
    // As in `dispose`.
    if (callback_depth == 0 || ended->kept.empty()) return delete ended;
    std::thread([ended] { delete ended; }).detach();
  });
  std::erase_if(sessions, [](const auto& known) { return known.first.expired(); });
  sessions.emplace_back(session, process_generation);
  return {session, session->grid};
}

/// Python doesn't free everything as it exits, and a session left open would keep its locks until
/// its timeout.
inline void close_sessions_at_exit() {
  Py_AtExit([] {
    for (const auto& [weak, generation] : sessions) {
      const SessionPointer session = weak.lock();
      if (session && generation == process_generation) session->grid.close();
    }
  });
}

inline void close(const GridHandle& self) {
  if (self.is_inherited()) return;
  const SessionPointer& session = self.session();
  for (auto kept = std::exchange(session->kept, {}); !kept.empty();) {
    dispose(session, std::move(kept.extract(kept.begin()).value()));
  }
  auto listeners = std::exchange(session->listeners, {});
  self.call([&](Grid& grid) {
    for (const auto& listener : listeners) listener->close();
    listeners.clear();
    grid.close();
  });
}

inline void bind_grid(py::module_& module) {
  using namespace py::literals;
  using Self = const GridHandle&;
  py::class_<GridHandle> type(module, "Grid");
  type.def("new_session", [](Self self, const py::kwargs& keywords) {
    return handle_of(self.call([options = options_of<GridOptions>(keywords)](const Grid& grid) {
      return grid.new_session(options);
    }));
  });
  type.def(
      "create",
      [](Self self, const std::string& name, const std::string& fields,
         const py::kwargs& keywords) {
        return self.derive([&, options = options_of<SpaceOptions>(keywords)](const Grid& grid) {
          return grid.create(name, fields, options);
        });
      },
      "name"_a, "fields"_a);
  type.def(
      "space",
      [](Self self, const std::string& name) {
        return self.derive([&](const Grid& grid) { return grid.space(name); });
      },
      "name"_a);
  type.def(
      "find",
      [](Self self, const std::string& name) {
        return give(self.session(), self.call([&](const Grid& grid) { return grid.find(name); }));
      },
      "name"_a);
  type.def(
      "spaces",
      [](Self self, const Labels& labels) {
        return give(self.session(),
                    self.call([&](const Grid& grid) { return grid.spaces(labels); }));
      },
      "labels"_a = Labels());
  type.def(
      "alter",
      [](Self self, const std::string& name, const py::kwargs& keywords) {
        self.call([&, alteration = options_of<Alteration>(keywords)](const Grid& grid) {
          grid.alter(name, alteration);
        });
      },
      "name"_a);
  type.def(
      "drop",
      [](Self self, const std::string& name) {
        self.call([&](const Grid& grid) { grid.drop(name); });
      },
      "name"_a);
  type.def("transaction", [](Self self, const py::kwargs& keywords) {
    return PythonTransaction{
        self.derive([options = options_of<TransactionOptions>(keywords)](const Grid& grid) {
          return grid.transaction(options);
        })};
  });
  type.def(
      "redrive",
      [](Self self, const std::string& name, const std::string& condition,
         const py::args& parameters) {
        return self.call([&, filter = filter_of(condition, parameters)](const Grid& grid) {
          return grid.redrive(name, filter);
        });
      },
      "name"_a, "filter"_a = "");
  type.def_property_readonly(
      "max_tuple_bytes", [](Self self) { return self.call(std::mem_fn(&Grid::max_tuple_bytes)); });
  type.def_property_readonly("session_id",
                             [](Self self) { return self.call(std::mem_fn(&Grid::session_id)); });
  type.def(
      "backup",
      [](Self self, const std::filesystem::path& file) {
        self.call([&](const Grid& grid) { grid.backup(file); });
      },
      "file"_a);
  type.def("status",
           [](Self self) { return give(self.session(), self.call(std::mem_fn(&Grid::status))); });
  type.def(
      "listen_to_members",
      [](Self self, py::handle callback) {
        Closable<MemberListener> listener(
            self.derive([tell = notification_of(callback)](const Grid& grid) {
              return std::make_shared<MemberListener>(grid.listen_to_members(tell));
            }));
        self.session()->kept.insert(listener.handle.get());
        return listener;
      },
      "callback"_a);
  type.def(
      "set_backups",
      [](Self self, const std::string& group, unsigned backups) {
        self.call([&](const Grid& grid) { grid.set_backups(group, backups); });
      },
      "group"_a, "backups"_a);
  type.def(
      "accept_loss",
      [](Self self, const std::string& group) {
        return self.call([&](const Grid& grid) { return grid.accept_loss(group); });
      },
      "group"_a);
  type.def("shut_down", [](Self self) { self.call(std::mem_fn(&Grid::shut_down)); });
  type.def("close", &close);
  close_on_leaving(type);
}

inline void bind_ways_to_a_grid(py::module_& module) {
  using namespace py::literals;
  module.def(
      "connect",
      [](const std::string& addresses, const py::kwargs& keywords) {
        return handle_of(without_gil([&, options = options_of<GridOptions>(keywords)] {
          return Grid::connect(addresses, options);
        }));
      },
      "addresses"_a);
  module.def("in_memory", [](const py::kwargs& keywords) {
    MemberOptions member;
    GridOptions options;
    read_options(keywords, member, options);
    return handle_of(without_gil([&] { return Grid::in_memory(member, options); }));
  });
  module.def(
      "open",
      [](const std::filesystem::path& folder, const py::kwargs& keywords) {
        MemberOptions member;
        GridOptions options;
        read_options(keywords, member, options);
        return handle_of(without_gil([&] { return Grid::open(folder, member, options); }));
      },
      "folder"_a);
  module.def(
      "join",
      [](const CoordinationHandle& coordination, const std::optional<std::filesystem::path>& folder,
         const py::kwargs& keywords) {
        ClusterOptions cluster{coordination.get()};
        GridOptions options;
        read_options(keywords, cluster, options);
        return handle_of(without_gil([&] { return Grid::join(cluster, folder, options); }));
      },
      "coordination"_a, "folder"_a = py::none());
  module.def(
      "restore",
      [](const std::filesystem::path& backup, const std::filesystem::path& folder,
         const py::kwargs& keywords) {
        without_gil([&, options = options_of<RestoreOptions>(keywords)] {
          restore(backup, folder, options);
        });
      },
      "backup"_a, "folder"_a);
}

}  // namespace tuplegrid::python
