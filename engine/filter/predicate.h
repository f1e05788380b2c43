#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/filter/allowance.h"
#include "engine/filter/box.h"
#include "tuplegrid/filter.h"

namespace tuplegrid::engine {

struct Check;
class Database;
class Equation;
struct Plan;

/// A compiled filter. It stays right for rows of later versions of its schema, and may outlive
/// its compiler. It is used by one thread at a time, together with all others of its compiler.
class Predicate {
 public:
  Predicate(std::string identity, Plan plan);
  ~Predicate();

  /// Every matching row lies in one of these. None if nothing can match. They may overlap, and
  /// the exact ones come first.
  std::span<const Box> boxes() const { return boxes_; }

  /// Whether every box is exact, so that SQLite is never asked.
  bool exact() const { return check_ == nullptr; }

  /// Equal for two predicates of one space only if they match the same rows, and always if their
  /// text and parameters are equal.
  const std::string& identity() const { return identity_; }

  /// May be null.
  const Equation* equation() const { return equation_.get(); }

  /// Throws `filter_failed` if the filter can't be evaluated on this row, or is too costly for it.
  bool matches(Row row) const;

  /// The same, but empty if finding out would noticeably slow a write of the row.
  std::optional<bool> matches_if_quick(Row row) const;

  /// Appends the positions of the matching rows, ascending. Much faster than `matches` on each.
  /// False, with nothing appended, if the allowance doesn't suffice for all of them.
  bool select(std::span<const Row> rows, std::vector<std::uint32_t>& positions,
              Allowance& allowance) const;

 private:
  bool matches(Row row, Allowance& allowance) const;
  Positions keep_matching(const Row* rows, Positions positions, Allowance& allowance) const;

  std::vector<Box> boxes_;
  std::size_t exact_boxes_ = 0;
  std::size_t steps_a_row_ = 0;
  std::unique_ptr<const Check> check_;
  std::unique_ptr<const Equation> equation_;
  std::string identity_;
};

/// Compiles the filters of one version of one space.
class FilterCompiler {
 public:
  explicit FilterCompiler(std::shared_ptr<const Schema> schema);
  ~FilterCompiler();

  /// Throws `invalid_filter` with the position and a hint, or `too_large`.
  std::shared_ptr<const Predicate> compile(const Filter& filter);

 private:
  std::shared_ptr<const Schema> schema_;
  std::unique_ptr<Database> database_;
};

}  // namespace tuplegrid::engine
