#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/ids.h"
#include "engine/key.h"
#include "engine/stored.h"

namespace tuplegrid::engine {

/// The numbers are stored. `restate` sets an entry's extras and nothing else.
enum class EffectKind : std::uint8_t {
  put,
  take,
  expire,
  evict,
  lock,
  unlock,
  restate,
  define,
  drop,
  // Only in transitions: the shard starts or stops to lead the entry's partition.
  seed,
  unseed
};

constexpr bool removes(EffectKind kind) {
  return kind >= EffectKind::take && kind <= EffectKind::evict;
}
constexpr bool changes_value(EffectKind kind) { return kind <= EffectKind::evict; }

/// One outcome, never a search or a condition, so that every copy applies it alike. Its views
/// belong to whoever made it.
struct Effect {
  EffectKind kind = EffectKind::put;
  SpaceId space = 0;
  /// All but `define` and `drop`.
  KeyRef key{};
  /// `put`: the whole row, and the entry's stamp.
  Row row{};
  OrderStamp order = 0;
  /// `put`, `lock`, `unlock` and `restate`: the entry's extras from now on.
  Extras extras{};
  /// `define`: a new space, or a later version of one.
  const std::shared_ptr<const Schema>* schema = nullptr;
};

/// The request that caused a change. A lock belongs to the session that took it.
struct Origin {
  SessionId session = 0;
  std::uint64_t request = 0;
};

/// The unit in which a partition changes: all of its effects or none.
struct Change {
  PartitionId partition = 0;
  Epoch epoch = 0;
  std::uint64_t sequence = 0;
  Origin origin{};
  std::span<const Effect> effects{};
  /// It has no effects, and says that the partition stands at just this version.
  bool sets_position = false;

  static Change at(PartitionId partition, Version version, std::span<const Effect> effects = {}) {
    return {partition, epoch_of(version), version - version_of(epoch_of(version), 0), {}, effects};
  }
  static Change to_position(PartitionId partition, Version version) {
    Change change = at(partition, version);
    change.sets_position = true;
    return change;
  }

  Version version() const { return version_of(epoch, sequence); }
};

/// What one effect did to one entry. The two are the same if its value stays.
struct Transition {
  EffectKind kind;
  const Stored* before;  ///< Null if the entry is new here.
  const Stored* after;   ///< Null after a removal.
  Version version;
  Extras extras_before{};

  bool changes_value() const { return engine::changes_value(kind); }
};

/// Is told of each transition as it happens. It must not change the store.
class Observer {
 public:
  virtual void on_transition(const Transition& transition) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace tuplegrid::engine
