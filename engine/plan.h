#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/space_store.h"

namespace tuplegrid::engine {

/// The ids, ascending, of a few rows among which are all that match, if the key and the indexes
/// can name them. Otherwise the table must be scanned.
std::optional<std::vector<RowId>> candidates(const SpaceStore& space, const Predicate& predicate);

/// What `candidates` and the scan would do, for people to read.
std::string explain(const SpaceStore& space, const Predicate& predicate);

}  // namespace tuplegrid::engine
