#pragma once

#include <optional>

#include "tuplegrid/value.h"

// SQLite knows only integers, doubles, text and blobs. It is shown a BOOLEAN as 0 or 1, JSON as
// text, and a DATE or TIMESTAMP as its microseconds since 1970, so that instants compare rightly
// wherever they stand. The types that this hides are tracked while the filter is respelled.

namespace tuplegrid::engine {

/// The value as SQLite is shown it.
ValueView shown(ValueView value);

/// Converts a shown value of type `from` to a shown value of type `to`, if it spells one.
std::optional<Value> cast(ValueView value, Type from, Type to);

/// The double as an integer, rounded towards zero, if that fits.
std::optional<std::int64_t> truncated(double real);

/// The day in which an instant lies.
std::int64_t day_of(std::int64_t microseconds);

}  // namespace tuplegrid::engine
