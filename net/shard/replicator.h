#pragma once

#include <optional>
#include <string_view>

#include "engine/space_store.h"
#include "net/protocol/message.h"
#include "net/shard/host.h"

namespace tuplegrid::net {

class Line;
class Shard;

/// The committer of a shard in a cluster. It stands between the shard and its journal, and opens
/// the gate once the backups have a commit too. Nothing is ever undone under it.
class Replicator : public Committer {
 public:
  Replicator* as_replicator() final { return this; }

  /// Comes first, with the shard that owns it, whose store must lead nothing.
  virtual void attach(Shard& shard) = 0;

  // What backups must have. Each goes with the open commit.
  virtual void record(const engine::Change& change) = 0;
  virtual void record_lock(engine::SpaceId space, const engine::KeyRef& key,
                           const engine::LockState& lock) = 0;
  virtual void record_result(engine::PartitionId partition, engine::Origin origin,
                             std::uint16_t index, std::string_view outcome) = 0;

  /// What came of this part of a request, here or at a former primary.
  virtual std::optional<std::string_view> result(engine::Origin origin,
                                                 std::uint16_t index) const = 0;

  /// Whether the shard leads the partition, and did already in that epoch.
  virtual bool serves(engine::PartitionId partition, engine::Epoch epoch) const = 0;

  /// What any reply must wait for, since a primary that was replaced doesn't know it.
  virtual Ticket confirmation() = 0;

  // What the shard was told, and passes on.
  virtual void on_request(engine::SessionId session, Line& line, const Request& request) = 0;
  virtual void on_closed(Line& line) = 0;
  virtual void on_session_end(engine::SessionId session, bool is_orderly) = 0;
  virtual void on_synced(Ticket ticket) = 0;
  virtual void on_disk_news() = 0;
};

}  // namespace tuplegrid::net
