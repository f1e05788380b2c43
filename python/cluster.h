#pragma once

#include "python/options.h"
#include "tuplegrid/cluster.h"

namespace tuplegrid::python {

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

}  // namespace tuplegrid::python
