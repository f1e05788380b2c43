#pragma once

#include <cstdint>
#include <vector>

#include "engine/filter/box.h"

namespace tuplegrid::engine {

/// A column against constants, as SQLite's planner reports it.
struct Comparison {
  /// `equal` also stands for IN. `is` is the equality under which NULL is a value like any other.
  enum class Sign : std::uint8_t {
    equal,
    unequal,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
    is,
    like
  };

  Column column = 0;
  Sign sign = Sign::equal;
  /// Shown values (see cast.h), of any type. Only IN has more than one.
  std::vector<Value> values;
};

/// The rows for which the comparison is TRUE or, if `negated`, FALSE, with its constants converted
/// exactly to the column's type. Throws `filter_failed` if one can't be of that type.
std::vector<Box> boxes_of(const Comparison& comparison, Type type, bool negated);

}  // namespace tuplegrid::engine
