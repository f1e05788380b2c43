#pragma once

// What a cluster agrees on through etcd. Each `decode` throws `protocol`.

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>

#include "net/protocol/route.h"
#include "net/shard/catalog.h"
#include "tuplegrid/cluster.h"

namespace tuplegrid::net {

/// Names a member's copy of a group's data, whichever start of the member has it. Without a folder,
/// each start has a new one.
using DataId = std::uint64_t;

/// What a member says of itself, for as long as its lease lasts.
struct MemberRecord {
  MemberId id = 0;
  std::string address{};
  std::string host{};
  ShardId shards = 1;
  bool has_folder = false;
  bool is_leaving = false;
  /// The groups that it seeds.
  std::map<std::string, DataId, std::less<>> seeds{};

  bool operator==(const MemberRecord&) const = default;

  /// 0 if it doesn't seed the group.
  DataId data_for(std::string_view group) const {
    const auto found = seeds.find(group);
    return found != seeds.end() ? found->second : 0;
  }

  std::string encode() const;
  static MemberRecord decode(std::string_view bytes);
};
using MemberRecords = std::map<MemberId, MemberRecord>;

/// A member that has copies of a group's partitions, or is to get some.
struct Holder {
  DataId data = 0;
  std::string address{};
  std::string host{};
  ShardId shards = 1;
  bool has_folder = false;
  /// Whether the plan reckons with it.
  bool is_seeder = false;

  bool operator==(const Holder&) const = default;
};

using MemberIds = absl::InlinedVector<MemberId, 3>;

inline bool contains(const MemberIds& members, MemberId member) {
  return std::ranges::find(members, member) != members.end();
}

/// Where one partition is, and where it should be. In both lists the primary comes first.
struct Placement {
  /// Rises with each change of primary, and fences the one before.
  engine::Epoch epoch = 0;
  /// The last epoch that the primary before didn't hand over.
  engine::Epoch failover_epoch = 0;
  /// Rises with each change of `target`.
  std::uint32_t plan = 0;
  /// Each has every acknowledged write. Empty if the partition is vacant.
  MemberIds in_sync;
  MemberIds target;

  bool operator==(const Placement&) const = default;

  MemberId primary() const { return in_sync.empty() ? 0 : in_sync.front(); }
  bool is_settled() const {
    return !in_sync.empty() && std::ranges::is_permutation(in_sync, target) &&
           primary() == target.front();
  }
};

inline constexpr unsigned max_backups = 7;

/// One group's record.
struct PartitionTable {
  /// Rises with each change. Unlike etcd's own, it outlasts a rebuild.
  std::uint64_t revision = 0;
  /// The highest of its partitions'.
  engine::Epoch epoch = 0;
  /// The epoch of versions. It rises with failovers alone, which keeps `_id`s short.
  engine::Epoch version_epoch = 0;
  /// Rises when a partition goes on without what its copies had in memory: volatile entries, locks
  /// and the results of requests. Sessions that have used the group end with it.
  std::uint64_t era = 0;
  unsigned backups = 1;
  std::map<MemberId, Holder> holders;
  std::array<Placement, engine::partition_count> placements;

  bool operator==(const PartitionTable&) const = default;

  /// The holder's shard for the partition.
  NodeName node(const std::string& group, MemberId member, engine::PartitionId partition) const {
    return {group, member, shard_of(partition, holders.at(member).shards)};
  }

  /// The holder of the partition that has this data, whichever start it is of, or 0.
  MemberId in_sync_with(DataId data, const Placement& placement) const;

  std::string encode() const;
  static PartitionTable decode(std::string_view bytes);
};

/// All of it, as of one instant.
struct Topology {
  /// Random, and the same for as long as the cluster lasts.
  std::uint64_t grid = 0;
  std::map<std::string, std::shared_ptr<const PartitionTable>, std::less<>> tables{};
  std::shared_ptr<const Catalog> catalog = std::make_shared<Catalog>();
  MemberRecords members{};

  /// An empty one for a group that has none.
  const PartitionTable& table(std::string_view group) const;

  std::vector<MemberInfo> member_infos() const;

  /// Rises with each change of any table.
  std::uint64_t stamp() const;

  /// A client needs neither the catalog nor the members, and a folder doesn't keep the members.
  enum class For : std::uint8_t { client, folder };
  std::string encode(For use) const;
  static Topology decode(std::string_view bytes);
};

}  // namespace tuplegrid::net
