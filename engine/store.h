#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <bitset>
#include <memory>

#include "engine/change.h"
#include "engine/space_store.h"

namespace tuplegrid::engine {

using PartitionSet = std::bitset<partition_count>;

/// All the data of one shard. `apply` is the one way to change it.
class Store {
 public:
  explicit Store(const PartitionSet& led) : led_(led) {}

  /// Versions from now on are of this epoch, which must lie above all that the store has seen.
  void begin_epoch(Epoch epoch);

  bool leads(PartitionId partition) const { return partition < partition_count && led_[partition]; }

  /// The last version of each partition that this shard leads, and 0 for the others. A scan that
  /// takes only the rows at or below these sees one instant, and no other shard's rows.
  const PartitionVersions& positions() const { return positions_; }

  /// The same with no limit on versions, for a scan that wants rows as they are when it gets there.
  PartitionVersions open_horizon() const;

  /// No entry is younger.
  OrderStamp last_stamp() const { return last_stamp_; }
  OrderStamp next_stamp(Time now, PartitionId partition) const {
    const OrderStamp earliest = std::max(last_stamp_ + 1, static_cast<OrderStamp>(now.count()));
    return earliest + (partition - earliest) % partition_count;
  }

  /// The partition's next change, with no effects yet.
  Change next_change(PartitionId partition, Origin origin) const {
    return {partition, epoch_, positions_[partition] + 1 - version_of(epoch_, 0), origin};
  }

  void apply(const Change& change);

  /// Does a little of the work on a space's new indexes, and tells whether any is left.
  bool build_indexes(SpaceId id);

  /// About how much memory its spaces take.
  std::size_t bytes() const { return bytes_; }

  /// Sets the keys of puts that were decoded.
  void find_keys(std::span<Effect> effects) const;

  using Spaces = absl::btree_map<SpaceId, std::unique_ptr<SpaceStore>>;
  const Spaces& spaces() const { return spaces_; }

  /// No space has had a higher id, not even a dropped one.
  SpaceId last_space_id() const { return last_space_id_; }

  SpaceStore* find(SpaceId id) const {
    const auto found = spaces_.find(id);
    return found != spaces_.end() ? found->second.get() : nullptr;
  }

 private:
  void define(const std::shared_ptr<const Schema>& schema);

  PartitionSet led_;
  Epoch epoch_ = 0;
  PartitionVersions positions_{};
  OrderStamp last_stamp_ = 0;
  std::size_t bytes_ = 0;
  Spaces spaces_;
  SpaceId last_space_id_ = 0;
};

}  // namespace tuplegrid::engine
