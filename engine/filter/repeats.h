#pragma once

// A filter gives the same answer for the same values. So where a condition reads one column, and
// that has few values (an age, a status, a day), SQLite need judge just the first row with each.

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/filter/box.h"
#include "engine/filter/expression.h"

namespace tuplegrid::engine {

/// Empty if it reads none or several. The expression must not have been prepared.
std::optional<Column> sole_column_of(const Expression& expression);

/// Which rows of a batch have the same value in a column as an earlier one.
class Repeats {
 public:
  /// Empty if there are too few for this to pay.
  static std::optional<Repeats> find(Column column, const Row* rows, Positions positions);

  /// The rows that stand for the others, ascending.
  Positions firsts() { return firsts_; }

  /// Narrows the positions given to `find` to these firsts and their repeats.
  Positions keep_like(Positions passed);

 private:
  explicit Repeats(Positions positions) : positions_(positions), first_of_(positions.size()) {}

  Positions positions_;
  std::vector<std::uint32_t> first_of_;
  std::vector<std::uint32_t> firsts_;
};

}  // namespace tuplegrid::engine
