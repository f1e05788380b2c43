#pragma once

#include <set>

#include "net/cluster/topology.h"

namespace tuplegrid::net {

/// What a member's shards of one group want of its table. It holds for the table that they have.
struct Wishes {
  /// Backups that have a whole copy now, and those that can't be kept in sync.
  std::map<MemberId, engine::PartitionSet> caught_up;
  std::map<MemberId, engine::PartitionSet> failed;
  /// The primary has stopped, and every backup has all that it wrote.
  engine::PartitionSet drained;
  /// An earlier swap may still land, until the table changes.
  bool needs_new_revision = false;
  bool has_failed_disk = false;
  /// A copy is under way, and getting on.
  bool is_copying = false;
  Version highest_version = 0;
};

/// What one member can tell of the others.
struct Outlook {
  const MemberRecord& self;
  const std::string& group;
  const Topology& topology;
  /// Their ports refuse connections, or answer for another member.
  const std::set<MemberId>& refusing;
  /// All leases can lapse at once, so a missing record means nothing until others have had the time
  /// to register again.
  bool trusts_absence = false;

  enum class Fate : std::uint8_t { up, absent, ended };
  Fate fate(MemberId member, const Holder& holder) const;

  /// The running member that has this data, or null.
  const MemberRecord* owner_of(DataId data) const;
};

/// Makes the changes to a table that are this member's to make. The rules are few: only the primary
/// changes who is in sync, only one who is in sync takes over, and anyone may plan.
void reconcile(PartitionTable& table, const Outlook& outlook, const Wishes& wishes);

/// Vacates the partitions that have no copy on a running member, and gives their number.
std::size_t accept_loss(PartitionTable& table, const Outlook& outlook);

GroupStatus status_of(const PartitionTable& table, const Outlook& outlook);

}  // namespace tuplegrid::net
