#pragma once

#include <memory>
#include <optional>

#include "net/client/space_client.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// What is behind a Lock.
struct HeldLock {
  std::shared_ptr<SpaceClient> space;
  std::optional<Entry> entry;
  /// Set only if there is no entry to have it.
  Key own_key;
  std::uint64_t token = 0;
  bool ended = false;

  Key key() const { return entry ? entry->key() : own_key; }
};

/// The lock that an outcome with a token grants.
Lock make_lock(const std::shared_ptr<SpaceClient>& space, const Outcome& outcome);

}  // namespace tuplegrid::net
