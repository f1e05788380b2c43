#pragma once

#include "net/cluster/node/context.h"

namespace tuplegrid::net {

/// How far a node is with each partition that the table has it lead:
///
///     waiting out the last primary's lease → leading → stopped for a handover → drained
///
/// A partition that was stopped never goes on in the same epoch.
class Leadership {
 public:
  explicit Leadership(const NodeContext& node) : node_(node) {}

  /// Follows the node's table. True if a partition was taken away before it was drained.
  bool adopt();

  /// Ends the waits that are over, and stops those whose successors are in sync.
  void advance();

  /// Notes that the partitions which were just stopped are drained once this commit is.
  void drain_with(Ticket ticket) { draining_ = ticket; }
  bool is_drained_by(Ticket ticket) const { return draining_ != 0 && ticket >= draining_; }
  void end_drain();

  const engine::PartitionSet& leading() const { return leading_; }
  const engine::PartitionSet& just_stopped() const { return just_stopped_; }
  const engine::PartitionSet& drained() const { return drained_; }

  /// Those for which backups must still answer.
  engine::PartitionSet claimed() const { return leading_ | stopped_; }

  /// When the next wait ends, or `never`.
  engine::Time wait_end() const;

  /// Whether a client that knows this epoch reckons with a partition that is still waiting.
  bool waits_within(engine::Epoch epoch) const { return epoch >= first_waiting_epoch_; }
  engine::Epoch epoch(engine::PartitionId partition) const { return epochs_[partition]; }

 private:
  const NodeContext& node_;
  /// 0 where it isn't the primary.
  std::array<engine::Epoch, engine::partition_count> epochs_{};
  std::map<engine::PartitionId, engine::Time> waiting_;
  engine::Epoch first_waiting_epoch_ = UINT32_MAX;
  engine::PartitionSet leading_;
  engine::PartitionSet just_stopped_;
  engine::PartitionSet stopped_;
  engine::PartitionSet drained_;
  Ticket draining_ = 0;
};

}  // namespace tuplegrid::net
