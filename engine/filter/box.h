#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/value/row.h"
#include "engine/value/schema.h"

namespace tuplegrid::engine {

struct Bound {
  Value value;
  bool inclusive = true;
};

/// Sketches (see order.h) from `low` to `high`, both included.
struct SketchRange {
  std::uint64_t low = 0;
  std::uint64_t high = UINT64_MAX;
};

/// All that a box asks of one column. Each value here has the column's type, and none is NULL.
struct Constraint {
  Column column = 0;
  Type type = Type::null;
  /// IS NULL, with nothing else set. Otherwise NULL never passes.
  bool wants_null = false;
  /// If not empty, the values that pass, ascending and distinct, with nothing below set.
  std::vector<Value> one_of;
  std::optional<Bound> low;
  std::optional<Bound> high;
  /// Ascending and distinct.
  std::vector<Value> none_of;

  bool admits(ValueView value) const;

  /// Holds the sketch of every value that passes.
  SketchRange sketch_range() const;
};

/// A conjunction of constraints, at most one for each column, in the order of their columns.
struct Box {
  std::vector<Constraint> constraints;
  /// Whether every row inside matches the filter. Otherwise SQLite must check the rest.
  bool exact = true;

  bool contains(Row row) const;
  const Constraint* find(Column column) const;

  /// The constraints as SQL, for people to read.
  std::string describe(const Schema& schema) const;
};

}  // namespace tuplegrid::engine
