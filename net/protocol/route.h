#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/ids.h"

namespace tuplegrid::net {

using ShardId = std::uint16_t;

/// Of a member's shards, the one whose number is the remainder holds a partition.
constexpr ShardId shard_of(engine::PartitionId partition, std::size_t shard_count) {
  return shard_count == 1 ? 0 : partition % static_cast<unsigned>(shard_count);
}

/// Names one start of a member. Random, and never 0.
using MemberId = std::uint64_t;

/// One shard of a cluster. A member has shards of their own for each group.
struct NodeName {
  std::string group;
  MemberId member = 0;
  ShardId shard = 0;

  auto operator<=>(const NodeName&) const = default;
};

struct Route;
using RoutePointer = std::shared_ptr<const Route>;

/// Which shard leads each partition of a group, as a client knew it at some time. Its shards are
/// numbered from 0, and mean nothing in another route. It never changes.
struct Route {
  struct Leg {
    engine::PartitionSet partitions;
    /// In a cluster: the shard, or member 0 if they have none, and the highest of their epochs.
    NodeName node{};
    engine::Epoch epoch = 0;
  };

  std::vector<Leg> legs;
  std::array<ShardId, engine::partition_count> shards{};
  /// Empty unless partitions can move. A request that they have overtaken fails with `moved`.
  std::vector<engine::Epoch> epochs{};
  /// Its shards are this process's own, each with whatever it leads at the time.
  bool is_seeded = false;

  std::size_t size() const { return legs.size(); }
  bool is_of_cluster() const { return !epochs.empty(); }

  /// That of a single member with so many shards. Equal counts give the same one, which lasts
  /// for ever, so that its pointers count nothing.
  static RoutePointer even(std::size_t shard_count);
};

}  // namespace tuplegrid::net
