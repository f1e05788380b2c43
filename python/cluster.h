#pragma once

#include "python/options.h"
#include "tuplegrid/cluster.h"

namespace tuplegrid::python {

void each_option(EtcdOptions& options, auto& visit) {
  visit("ca_file", options.ca_file);
  visit("certificate_file", options.certificate_file);
  visit("key_file", options.key_file);
  visit("user", options.user);
  visit("password", options.password);
}

void each_option(ClusterOptions& options, auto& visit) {
  visit("grid", options.grid);
  visit("seed", options.seed);
  visit("advertise", options.advertise);
  visit("host", options.host);
  visit("leave_timeout", options.leave_timeout);
}

using CoordinationHandle = Handle<Coordination>;

inline py::object give(const SessionPointer&, const MemberInfo& member) {
  return record("MemberInfo", member.id, member.is_client, member.address, member.host,
                member.groups, member.is_leaving, member.primaries, member.backups);
}

inline py::object give(const SessionPointer&, const GroupStatus& group) {
  return record("GroupStatus", group.name, group.backups, group.seeders, group.without_backup,
                group.in_transfer, group.unavailable);
}

inline py::object give(const SessionPointer& session, const GridStatus& status) {
  return record("GridStatus", give(session, status.members), give(session, status.groups),
                to_python(status.trouble));
}

inline py::object give(const SessionPointer& session, const MemberEvent& event) {
  constexpr std::array kinds{"present", "synced", "join", "leave"};
  return record("MemberEvent", kinds[static_cast<std::size_t>(event.kind)],
                give(session, event.member));
}

inline void bind_cluster(py::module_& module) {
  using namespace py::literals;
  py::class_<CoordinationHandle> type(module, "Coordination");
  type.def_static("in_process",
                  [] { return CoordinationHandle(nullptr, Coordination::in_process()); });
  type.def_static(
      "etcd",
      // For an argument of the wrong type pybind11 would show them all, and so the password.
      [](py::handle urls, const py::kwargs& keywords) {
        if (!py::isinstance<py::str>(urls))
          throw py::type_error("urls is one str, with commas between them");
        EtcdOptions options{py::str(urls)};
        read_options(keywords, options);
        return CoordinationHandle(nullptr, Coordination::etcd(options));
      },
      "urls"_a);

  py::class_<Closable<MemberListener>> listener(module, "MemberListener");
  listener.def("close", [](Closable<MemberListener>& self) {
    // Inside a callback, the handle itself is dropped only later.
    if (self.handle.is_usable() && self.handle.get())
      self.call(std::mem_fn(&MemberListener::close));
    self.close();
  });
  close_on_leaving(listener);

  module.def(
      "rebuild_cluster",
      [](const CoordinationHandle& coordination, const std::string& grid,
         const std::vector<std::filesystem::path>& folders) {
        coordination.call([&](const Coordination& own) { rebuild_cluster(own, grid, folders); });
      },
      "coordination"_a, "grid"_a, "folders"_a);
}

}  // namespace tuplegrid::python
