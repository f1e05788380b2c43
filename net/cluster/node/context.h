#pragma once

#include "net/cluster/node/results.h"
#include "net/cluster/topology.h"
#include "net/shard/shard.h"

namespace tuplegrid::net {

/// How often a node sends again what wasn't answered, and counts how long it has waited. Waits are
/// counted in ticks rather than by the clock, so that a pause of this process blames nobody else.
inline constexpr std::chrono::milliseconds node_tick(100);

/// A backup that answers its primary promises not to serve in its place for this long.
inline constexpr std::chrono::milliseconds read_lease(300);

/// The first byte of a message between nodes.
enum class PeerMessage : std::uint8_t { changes, acknowledgement, ballot, probe };

/// What drives a node. It is called from within the shard, and must not enter it.
class NodeHost {
 public:
  virtual ~NodeHost() = default;

  /// A message may be lost, late or out of order.
  virtual void send(const NodeName& to, const std::string& address, std::string_view message) = 0;

  /// A clock that never jumps, and runs on while the machine sleeps.
  virtual engine::Time steady_time() const = 0;

  /// The node has new Wishes, or has heard of a table that it lacks.
  virtual void stir_agent() = 0;

  /// Takes a request that concerns the whole cluster, and later calls `Node::answer`.
  virtual void administer(engine::SessionId session, const Request& request) = 0;
};

/// What the parts of a node share.
struct NodeContext {
  NodeName name;
  DataId data;
  NodeHost& host;
  /// The partitions that belong on this shard, whenever its member has them.
  engine::PartitionSet own;
  Shard* shard = nullptr;
  std::shared_ptr<const Topology> topology = std::make_shared<Topology>();
  const PartitionTable* table = &topology->table({});
  Results results{};
  /// Here, or where its copies came from.
  bool has_had_listeners = false;

  Ledger& ledger() const { return shard->ledger(); }
  engine::Store& store() const { return ledger().store(); }
  const Placement& placement(engine::PartitionId partition) const {
    return table->placements[partition];
  }
};

}  // namespace tuplegrid::net
