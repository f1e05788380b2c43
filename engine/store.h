#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <array>
#include <memory>

#include "engine/change.h"
#include "engine/space_store.h"

namespace tuplegrid::engine {

/// The space in which a cluster keeps its transactions under way. No client sees it.
inline constexpr SpaceId intents_space = 0;

/// All the data of one shard. `apply` is the one way to change it.
///
/// In a cluster it also holds partitions that it doesn't lead. Their entries lie in the same
/// tables, so that taking over moves nothing, but no scan, timer or observer meets them.
class Store {
 public:
  explicit Store(const PartitionSet& led) : led_(led) {}

  /// Versions from now on are of this epoch, which must lie above all that the store has seen.
  void begin_epoch(Epoch epoch);

  bool leads(PartitionId partition) const { return partition < partition_count && led_[partition]; }

  const PartitionSet& led() const { return led_; }

  /// From now on it leads these, with versions above `least` and above all that they have had.
  void lead(const PartitionSet& partitions, Version least);

  /// The last version that this shard has given, and the highest that it has seen.
  Version version() const { return version_; }
  Version highest_version() const { return highest_; }

  /// The version of the partition's last change. Copies with the same position are the same.
  Version position(PartitionId partition) const { return positions_[partition]; }

  /// With this, a scan sees the present instant of those among the partitions that are led.
  Horizon horizon(const PartitionSet& partitions) const { return {version_, partitions & led_}; }

  /// Makes it a store of a cluster, which keeps its latest changes for listeners to resume from.
  void keep_history(std::size_t bytes);
  bool is_replica() const { return history_ != nullptr; }
  History& history() const { return *history_; }

  /// No entry is younger.
  OrderStamp last_stamp() const { return last_stamp_; }
  OrderStamp next_stamp(Time now, PartitionId partition) const {
    const OrderStamp earliest = std::max(last_stamp_ + 1, static_cast<OrderStamp>(now.count()));
    return earliest + (partition - earliest) % partition_count;
  }

  /// The partition's next change, with no effects yet.
  Change next_change(PartitionId partition, Origin origin) const {
    Change change = Change::at(partition, version_ + 1);
    change.origin = origin;
    return change;
  }

  void apply(const Change& change);

  /// Does a little of the work on a space's new indexes, and tells whether any is left.
  bool build_indexes(SpaceId id);

  /// About how much memory its spaces take.
  std::size_t bytes() const { return bytes_; }

  /// Sets the keys of puts that were decoded.
  void find_keys(std::span<Effect> effects) const;

  /// The two steps of applying effects that miss the cache, for many changes to take side by side.
  void prefetch_slots(std::span<const Effect> effects) const;
  void prefetch_rows(std::span<const Effect> effects) const;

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
  Version version_ = 0;
  Version highest_ = 0;
  std::array<Version, partition_count> positions_{};
  std::unique_ptr<History> history_;
  OrderStamp last_stamp_ = 0;
  std::size_t bytes_ = 0;
  Spaces spaces_;
  SpaceId last_space_id_ = 0;
};

}  // namespace tuplegrid::engine
