#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/space_store.h"

namespace tuplegrid::engine {

/// That only so many matches are wanted, the first in this order among those that count.
struct Top {
  std::span<const OrderTerm> order{};
  std::uint64_t limit = UINT64_MAX;
  std::function<bool(const Stored&)> counts{};
};

/// The ids, ascending, of a few rows among which are all that are wanted, if the key and the
/// indexes can name them. Otherwise the table must be scanned.
std::optional<std::vector<RowId>> candidates(const SpaceStore& space, const Predicate& predicate,
                                             const Top& top);

/// What `candidates` and the scan would do, for people to read.
std::string explain(const SpaceStore& space, const Predicate& predicate);

}  // namespace tuplegrid::engine
