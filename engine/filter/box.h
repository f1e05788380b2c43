#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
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

  /// Holds the sketch of every value that passes, and for numbers none beyond the bounds.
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

/// Positions in a batch of rows, ascending. A step of a scan moves those that it keeps to the
/// front, and returns that part.
using Positions = std::span<std::uint32_t>;

/// Starts to load the row that a scan at `at` will reach a little later. It is inlined by force,
/// since GCC takes a function that only prefetches for one without effect, and drops its calls.
template <std::ptrdiff_t distance = 16>
[[gnu::always_inline]] inline void prefetch_ahead(const Row* rows, const std::uint32_t* at,
                                                  const std::uint32_t* end) {
  if (end - at <= distance) return;
  // Rows are not aligned, so even a short one often lies in two cache lines.
  const char* const row = rows[at[distance]].data();
  __builtin_prefetch(row);
  __builtin_prefetch(row + 63);
}

bool any_contains(std::span<const Box> boxes, Row row);

/// What `any_contains` may cost. See Allowance.
std::size_t steps_to_search(std::span<const Box> boxes);

/// Keeps the rows that lie in any of the boxes.
Positions keep_inside(std::span<const Box> boxes, const Row* rows, Positions positions);

}  // namespace tuplegrid::engine
