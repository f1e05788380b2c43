#pragma once

#include "engine/store.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// Refuses an operation that no correct client would send to this store.
void check_operation(const engine::Store& store, const engine::Schema& schema,
                     const Operation& operation);

/// The same for an `open_session`.
void check_opening(engine::SessionId session, Duration timeout);

}  // namespace tuplegrid::net
