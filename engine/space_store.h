#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/agenda.h"
#include "engine/change.h"
#include "engine/field_index.h"
#include "engine/filter/predicate.h"
#include "engine/history.h"
#include "engine/recency.h"
#include "engine/serial_lanes.h"
#include "engine/sketch_cache.h"
#include "engine/table.h"

namespace tuplegrid::engine {

struct LockState {
  SessionId holder;
  Version token;
  PartitionId partition;
  /// Whether taking it raised the entry's delivery count.
  bool is_delivery;
  /// When its lease ends. Zero means never.
  Time until{};
};

/// One shard's share of one space: its rows, their indexes, and the locks on its keys.
class SpaceStore {
 public:
  /// `led` is the store's.
  SpaceStore(std::shared_ptr<const Schema> schema, const PartitionSet& led);

  const Schema& schema() const { return *schema_; }
  const std::shared_ptr<const Schema>& shared_schema() const { return schema_; }
  const Table& table() const { return table_; }
  const std::vector<FieldIndex>& indexes() const { return indexes_; }
  SketchCache& sketches() { return sketches_; }
  const Agenda& agenda() const { return agenda_; }

  /// How many entries the partitions that are led have, or these.
  std::size_t size() const { return led_size_; }
  std::size_t size(const PartitionSet& partitions) const;

  /// About how much memory it takes.
  std::size_t bytes() const;

  /// Whether the entry is only still here because its removal hasn't had its turn.
  bool has_expired(const Stored& stored, Time now) const {
    return stored.has_extras != 0 && stored.locked == 0 && table_.extras(stored).has_expired(now);
  }

  /// With `evict lru`: notes a use of the entry, and gives the next to be evicted.
  void touch(const Stored& stored) {
    if (recency_ && stored.locked == 0) recency_->touch(stored.id);
  }
  std::optional<RowId> least_recent() const {
    return recency_ ? recency_->least_recent() : std::nullopt;
  }

  using Locks = absl::flat_hash_map<OwnKey, LockState, OwnKey::Hash, OwnKey::Equal>;
  const Locks& locks() const { return locks_; }

  /// Those in these partitions, oldest first, which unlike the map's order is the same in each run.
  std::vector<const Locks::value_type*> locks_in(const PartitionSet& partitions) const;

  /// In the partitions that are led.
  std::size_t locked_entries() const;

  /// Makes a lock as it is on the primary, and forgets those of a copy that is out of date.
  void set_lock(const KeyRef& key, const LockState& lock);
  void forget_locks(const PartitionSet& partitions);

  /// Marks the entries of these partitions as `left_over`, until they are put again.
  void leave_over(const PartitionSet& partitions);

  template <class Visit>
  void for_each_left_over(const PartitionSet& partitions, Visit visit) {
    for_each_in(partitions & has_left_over_, [&](const Stored& stored) {
      if (stored.left_over != 0) visit(stored);
    });
    has_left_over_ &= ~partitions;
  }

  /// Visits the entries of these partitions, of which it may remove the one in hand.
  template <class Visit>
  void for_each_in(const PartitionSet& partitions, Visit visit) const {
    std::size_t left = size(partitions);
    for (RowId id = 0; left > 0; ++id) {
      Stored* const stored = table_.at(id);
      if (stored != nullptr && partitions[stored->partition]) --left, visit(*stored);
    }
  }

  /// The lock on a key, whose entry `stored` is, if it has one. Null if there is none.
  const LockState* lock_on(const KeyRef& key, const Stored* stored) const {
    const bool may_be_locked =
        stored != nullptr ? stored->locked != 0 : locks_.size() > locked_entries_;
    return may_be_locked ? find_lock(key) : nullptr;
  }

  std::shared_ptr<const Predicate> compile(const Filter& filter);

  /// Null while nothing follows the space, which spares writes a copy of the old row.
  void set_observer(Observer* observer) { observer_ = observer; }

 private:
  friend class Store;

  void redefine(std::shared_ptr<const Schema> schema);
  bool build_indexes();
  void shift(const PartitionSet& partitions, EffectKind kind);
  void set_locked(Stored& stored, bool locked);
  void apply(const Change& change, const Effect& effect);
  void insert(const Change& change, const Effect& effect);
  void replace(const Change& change, const Effect& effect, Stored& old);
  void remove(const Change& change, const Effect& effect, Stored& stored);
  void restate(const Change& change, const Effect& effect, Stored& stored);

  /// An entry leaves all that files it by its state before that changes, and then enters again.
  Extras leave(const Stored& stored);
  void enter(Stored& stored, const Extras& extras);
  void file(const Stored& stored, const Extras& extras);
  void unfile(const Stored& stored, const Extras& extras);

  void set_behind(std::optional<RowId> id, bool behind, const Change& change);
  void announce(const Transition& transition) {
    if (observer_ != nullptr || history_ != nullptr) pass_on(transition);
  }
  void pass_on(const Transition& transition);
  const LockState* find_lock(const KeyRef& key) const;

  std::shared_ptr<const Schema> schema_;
  const PartitionSet& led_;
  Table table_;
  std::array<std::uint32_t, partition_count> sizes_{};
  std::size_t led_size_ = 0;
  PartitionSet has_left_over_;
  std::vector<FieldIndex> indexes_;
  SketchCache sketches_{table_};
  Locks locks_;
  std::size_t locked_entries_ = 0;
  Agenda agenda_;
  std::uint32_t max_deliveries_;
  std::optional<Recency> recency_;
  std::optional<SerialLanes> lanes_;
  std::optional<FilterCompiler> compiler_;
  Observer* observer_ = nullptr;
  History* history_ = nullptr;
  Buffer replaced_;
};

}  // namespace tuplegrid::engine
