#pragma once

#include <vector>

#include "tuplegrid/grid.h"

// Each pattern keeps its data in ordinary spaces, which it makes when they are missing. One that is
// given a Grid refers to it from then on, so the Grid must outlast it and stay where it is.

namespace tuplegrid::patterns {

using Values = std::vector<Value>;

/// Every user of one name must give the same, or gets `definition_conflict`.
struct PatternOptions {
  /// The data need never reach a disk.
  bool is_volatile = false;
};

}  // namespace tuplegrid::patterns
