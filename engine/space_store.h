#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/change.h"
#include "engine/field_index.h"
#include "engine/filter/predicate.h"
#include "engine/sketch_cache.h"
#include "engine/table.h"

namespace tuplegrid::engine {

struct LockState {
  SessionId holder;
  Version token;
  PartitionId partition;
  /// Whether taking it raised the entry's delivery count.
  bool is_delivery;
};

/// One shard's share of one space: its rows, their indexes, and the locks on its keys.
class SpaceStore {
 public:
  explicit SpaceStore(std::shared_ptr<const Schema> schema);

  const Schema& schema() const { return *schema_; }
  const std::shared_ptr<const Schema>& shared_schema() const { return schema_; }
  const Table& table() const { return table_; }
  const std::vector<FieldIndex>& indexes() const { return indexes_; }
  SketchCache& sketches() { return sketches_; }

  /// By the bytes of their keys.
  const absl::flat_hash_map<std::string, LockState>& locks() const { return locks_; }
  std::size_t locked_entries() const { return locked_entries_; }

  /// The lock on a key, whose entry `stored` is, if it has one. Null if there is none.
  const LockState* lock_on(const KeyRef& key, const Stored* stored) const {
    const bool may_be_locked =
        stored != nullptr ? stored->locked != 0 : locks_.size() > locked_entries_;
    return may_be_locked ? find_lock(key) : nullptr;
  }

  std::shared_ptr<const Predicate> compile(const Filter& filter);

  /// Null while nothing follows the space, which spares writes a copy of the old row.
  void set_observer(Observer* observer) { observer_ = observer; }

  /// Does a little of the work on new indexes, and tells whether any is left.
  bool build_indexes();

 private:
  friend class Store;

  void redefine(std::shared_ptr<const Schema> schema);
  void put(const Change& change, const Effect& effect);
  void take(const Change& change, const Effect& effect);
  void set_lock(const Change& change, const Effect& effect);
  void announce(const Transition& transition);
  const LockState* find_lock(const KeyRef& key) const;

  std::shared_ptr<const Schema> schema_;
  Table table_;
  std::vector<FieldIndex> indexes_;
  SketchCache sketches_{table_};
  absl::flat_hash_map<std::string, LockState> locks_;
  std::size_t locked_entries_ = 0;
  std::optional<FilterCompiler> compiler_;
  Observer* observer_ = nullptr;
  Buffer replaced_;
};

}  // namespace tuplegrid::engine
