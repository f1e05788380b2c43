#pragma once

#include <cstddef>
#include <optional>
#include <variant>
#include <vector>

#include "engine/filter/box.h"
#include "engine/filter/expression.h"

namespace tuplegrid::engine {

/// What decides the rows that a filter's boxes can't. `passes` and `keep_passing` try the same
/// steps in the same order, so a row on which one fails also fails the other.
struct Check {
  struct Inside {
    std::vector<Box> boxes;
  };
  struct InSqlite {
    Expression condition;
    /// Set if the condition reads no other column.
    std::optional<Column> sole_column;
  };
  struct AllOf {
    std::vector<Check> checks;
  };
  struct AnyOf {
    std::vector<Check> checks;
  };

  /// Both throw `filter_failed`.
  bool passes(Row row, Allowance& allowance) const;
  Positions keep_passing(const Row* rows, Positions positions, Allowance& allowance) const;

  /// What a row may cost, besides the work on its text.
  std::size_t steps_a_row() const;

  std::variant<Inside, InSqlite, AllOf, AnyOf> step;
};

/// The rows that an OR has yet to decide, so that each of its branches sees only those.
class Undecided {
 public:
  explicit Undecided(Positions positions)
      : positions_(positions), undecided_(positions.begin(), positions.end()) {}

  /// A copy of them for a branch to narrow.
  Positions copy();
  void accept(Positions passed);

  /// Narrows the positions given at the start to those accepted.
  Positions keep_accepted();

 private:
  Positions positions_;
  std::vector<std::uint32_t> undecided_;
  std::vector<std::uint32_t> copy_;
};

}  // namespace tuplegrid::engine
