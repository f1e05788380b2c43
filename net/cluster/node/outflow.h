#pragma once

#include "net/cluster/node/backup_link.h"

namespace tuplegrid::net {

/// A node as a primary: it passes each change to those who back its partition up, and tells how far
/// they all have come.
class Outflow {
 public:
  explicit Outflow(NodeContext& node) : node_(node) {}

  /// To be called when the table has changed, or the partitions that the node answers for: those
  /// that it leads, and those that it has stopped but not yet drained.
  void arrange(const engine::PartitionSet& claimed);

  void record(const engine::Change& change);
  void record_lock(engine::SpaceId space, const engine::KeyRef& key, const engine::LockState& lock);
  void record_ended(engine::PartitionId partition, engine::SessionId session);
  void record_result(engine::Origin origin, const Results::Result& result);

  /// Has the open commit wait for every backup.
  void touch_all();
  void seal(Ticket ticket);

  void acknowledge(const Acknowledgement& acknowledgement);
  void tick();
  void add_wishes(Wishes& wishes);

  /// The earliest commit that some backup lacks, or the highest ticket.
  Ticket first_unsafe() const;

  /// Until when no backup will take over.
  engine::Time lease_end() const;

 private:
  std::map<NodeName, BackupLink::Duties> duties() const;

  NodeContext& node_;
  engine::PartitionSet claimed_;
  std::uint64_t table_revision_ = 0;
  std::array<std::uint32_t, engine::partition_count> plans_{};
  std::map<NodeName, BackupLink> links_;
  std::array<absl::InlinedVector<Stream*, 2>, engine::partition_count> streams_;
  std::uint64_t last_stream_ = 0;
};

}  // namespace tuplegrid::net
