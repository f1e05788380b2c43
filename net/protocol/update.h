#pragma once

#include "engine/key.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// Refuses an `update` whose `other` no correct client would send.
void check_update(const engine::Schema& schema, const Operation& update);

/// Appends what the update makes of the old row, or of none. Throws `invalid_tuple`.
engine::Row append_updated(engine::Buffer& out, const engine::Schema& schema,
                           const Operation& update, engine::Row old);

}  // namespace tuplegrid::net
