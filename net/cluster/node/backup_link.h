#pragma once

#include "engine/row_walk.h"
#include "net/cluster/node/stream.h"
#include "net/cluster/reconcile.h"

namespace tuplegrid::net {

/// A primary's dealings with one other shard, which backs up some of its partitions or is to.
///
/// One that isn't in sync gets a copy: the entries as a walk meets them, among all the changes
/// since the walk began. From the copy's end it is a candidate, and commits wait for it as for a
/// backup, since a swap that puts it in sync may land at any time.
class BackupLink {
 public:
  /// What the table says of it.
  struct Duties {
    engine::PartitionSet in_sync;
    engine::PartitionSet missing;
  };

  BackupLink(NodeContext& node, const NodeName& peer, std::uint64_t id)
      : node_(node), stream_(node, peer, id) {}

  Stream& stream() { return stream_; }
  const Stream& stream() const { return stream_; }

  /// `kept` are the partitions whose copies, whole or begun, are still of use.
  void arrange(const Duties& duties, const engine::PartitionSet& kept);
  void on_new_table() { was_offered_ = false; }

  /// Those whose changes it gets.
  engine::PartitionSet partitions() const { return in_sync_ | candidates_ | copying_; }
  bool is_awaited() const { return is_awaited_; }

  /// It doesn't keep up, and nothing hangs on it, so it may be dropped and begun again.
  bool is_expendable() const { return is_failing() && in_sync_.none() && !was_offered_; }
  bool has_diverged() const { return diverged_.any(); }
  bool wants_a_copy() const { return copying_.none() && (missing_ & ~candidates_).any(); }

  void acknowledge(const Acknowledgement& acknowledgement);
  void tick();
  void add_wishes(Wishes& wishes);

 private:
  bool is_failing() const;
  void claim(const engine::PartitionSet& starting);
  void begin_copy();
  void copy_slice();
  void end_copy();

  NodeContext& node_;
  Stream stream_;
  engine::PartitionSet in_sync_;
  engine::PartitionSet missing_;
  engine::PartitionSet copying_;
  engine::PartitionSet candidates_;
  engine::PartitionSet diverged_;
  bool is_awaited_ = false;
  bool is_full_ = false;
  std::vector<std::pair<engine::PartitionId, engine::Epoch>> claimed_;

  engine::RowWalk walk_;
  /// The commit that ended the last copy, until that is safe there.
  std::optional<Ticket> copy_end_;
  /// Whether a swap against the present table may name its candidates.
  bool was_offered_ = false;
  Job copier_{[this] { copy_slice(); }};
};

/// Appends a `lock` record.
void add_lock(Stream& stream, engine::SpaceId space, const engine::KeyRef& key,
              const engine::LockState& lock);

}  // namespace tuplegrid::net
