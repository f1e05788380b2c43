#pragma once

#include <memory>

#include "net/shard/space/handle.h"

namespace tuplegrid::net {

/// The handle of a `count`, a `clear` or a `query`: one walk over the table, in slices.
std::unique_ptr<Handle> open_scan(const Handle::Place& place, Verb verb,
                                  const Selection& selection);

/// The handle from which a space's entries, as they are now, can be fetched as changes.
std::unique_ptr<Handle> open_backup(const Handle::Place& place);

}  // namespace tuplegrid::net
