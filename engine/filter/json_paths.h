#pragma once

#include "engine/filter/functions.h"

// SQLite compares a name with a key as the two are spelt, and reads a name that has a dot or a
// leading digit as a path. These give its arrows both sides in one spelling.

namespace tuplegrid::engine {

/// The document, with no escape that JSON doesn't need. The second argument is the number of arrows
/// that follow, which are paid for here.
Value json_document(const Call& call);

/// A name as the path to just that member. An index, or text that begins with `$`, stays as it is.
Value json_step(const Call& call);

}  // namespace tuplegrid::engine
