#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/value/schema.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::fuzz {

/// "items", keyed by the INTEGER i, with a field of each other type: r, s, b, f, d, t and j.
const std::shared_ptr<const engine::Schema>& items_schema();

/// Rows of that space, with common values, extreme ones and NULLs.
const std::vector<std::string>& item_rows();

/// "items", a queue with its dead letters, and a cache.
std::vector<Definition> sample_definitions();

/// Asserts that a tuple comes back from its JSON and each value from its text.
void check_round_trips(const Tuple& tuple, const Definition& definition);

}  // namespace tuplegrid::fuzz
