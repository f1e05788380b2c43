#pragma once

#include "python/grid.h"

namespace tuplegrid::python {

void each_option(StatisticsOptions& options, auto& visit) { visit("ages", options.ages); }

inline py::object give(const SessionPointer&, const Histogram& histogram) {
  py::dict counts;
  for (std::size_t at = 0; at < histogram.counts.size(); ++at) {
    const Duration bound = at < Histogram::bounds.size() ? Histogram::bounds[at] : forever;
    counts[to_python(bound)] = histogram.counts[at];
  }
  return record("Histogram", counts, to_python(histogram.sum));
}

inline py::object give(const SessionPointer& session, const JournalStatistics& journal) {
  return record("JournalStatistics", journal.written_bytes, give(session, journal.syncs));
}

inline py::object give(const SessionPointer& session, const Statistics& all) {
  return record("Statistics", all.requests, give(session, all.request_work), all.memory_bytes,
                all.memory_limit_bytes, all.listener_backlog_bytes, give(session, all.oldest_ready),
                give(session, all.journal), to_python(all.disk_failure));
}

inline void bind_server(py::module_& module) {
  using Self = Closable<Server>;
  py::class_<Self> type(module, "Server");
  const auto start = [](const CoordinationHandle* coordination, const py::kwargs& keywords) {
    ServerOptions options;
    if (coordination != nullptr) {
      read_options(keywords, options, options.cluster.emplace(ClusterOptions{coordination->get()}));
    } else {
      read_options(keywords, options);
    }
    return Self{{nullptr, without_gil([&] { return std::make_shared<Server>(options); })}};
  };
  type.def(py::init(start), py::arg("coordination") = py::none());
  type.def_property_readonly(
      "address", [](const Self& self) { return self.call(std::mem_fn(&Server::address)); });
  type.def("grid", [](const Self& self, const py::kwargs& keywords) {
    const auto options = options_of<GridOptions>(keywords);
    return handle_of(self.call([&](const Server& server) { return server.grid(options); }));
  });
  type.def(
      "authenticate",
      [](const Self& self, py::handle given) {
        Credentials credentials;
        read(Given(given), credentials);
        return self.call([&](const Server& server) { return server.authenticate(credentials); });
      },
      py::arg("credentials"));
  type.def("statistics", [](const Self& self, const py::kwargs& keywords) {
    const auto options = options_of<StatisticsOptions>(keywords);
    return give(nullptr,
                self.call([&](const Server& server) { return server.statistics(options); }));
  });
  type.def("close", &Self::close);
  close_on_leaving(type);
}

}  // namespace tuplegrid::python
