#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/member/wire/pass.h"
#include "net/protocol/login.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

class ClusterMember;

/// How a client gets to a cluster.
struct ClusterAccess {
  /// Of some members.
  std::vector<std::string> addresses{};
  /// The member in this process, if there is one. Its shards are entered, not dialled.
  std::shared_ptr<ClusterMember> local{};
  /// Is kept until the session ends.
  std::shared_ptr<void> keeps{};
  /// Who it is to other members, and to that one.
  Pass pass{};
  LoginPointer login{};
};

/// Throws `unavailable`.
Grid open_cluster(const ClusterAccess& access, const GridOptions& options);

}  // namespace tuplegrid::net
