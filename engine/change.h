#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/ids.h"
#include "engine/key.h"
#include "engine/stored.h"

namespace tuplegrid::engine {

enum class EffectKind : std::uint8_t { put, take, lock, unlock, define, drop };

/// One outcome, never a search or a condition, so that every copy applies it alike. Its views
/// belong to whoever made it.
struct Effect {
  EffectKind kind = EffectKind::put;
  SpaceId space = 0;
  /// All but `define` and `drop`.
  KeyRef key{};
  /// `put`: the whole row, and the stamp that it gets if its key has no entry.
  Row row{};
  OrderStamp order = 0;
  /// `put`, `lock` and `unlock`: the entry's extras from now on.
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

  Version version() const { return version_of(epoch, sequence); }
};

/// What one effect did to one entry. The two are the same for a lock or an unlock.
struct Transition {
  EffectKind kind;
  const Stored* before;  ///< Null if the put created the entry.
  const Stored* after;   ///< Null after a take.
  Version version;

  bool changes_value() const { return kind == EffectKind::put || kind == EffectKind::take; }
};

/// Is told of each transition as it happens. It must not change the store.
class Observer {
 public:
  virtual void on_transition(const Transition& transition) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace tuplegrid::engine
