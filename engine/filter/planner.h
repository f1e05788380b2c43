#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/filter/check.h"
#include "engine/filter/database.h"
#include "engine/filter/equation.h"
#include "engine/filter/phrase.h"
#include "engine/filter/tokens.h"

namespace tuplegrid::engine {

struct Plan {
  /// Every matching row lies in one of these.
  std::vector<Box> boxes;
  /// Set unless all the boxes are exact.
  std::optional<Check> check{};
  /// Only of a whole filter that has a check.
  std::unique_ptr<const Equation> equation{};
};

/// Turns one filter into boxes. SQLite is probed for each condition between the ANDs and ORs, and
/// the boxes are combined here, with each NOT carried down to the conditions.
class Planner {
 public:
  Planner(const Schema& schema, const Tokens& tokens, Database& database, Allowance& allowance)
      : schema_(schema), tokens_(tokens), database_(database), allowance_(allowance) {}

  /// The check holds only for rows that lie in one of the boxes, and in no exact one.
  Plan plan_filter(Phrase condition);

 private:
  void prepare(Check& check);
  Plan plan(Phrase condition, bool is_whole);
  Plan plan_all(std::vector<Plan> parts, bool is_whole);
  static Plan plan_any(std::vector<Plan> parts, bool is_whole);
  Plan plan_leaf(Phrase condition);
  std::vector<Box> probe(Phrase& condition);
  std::vector<Box> boxes_where_true(const Probe& probe) const;
  std::vector<Box> boxes_where_false(const Probe& probe) const;
  bool multiply(std::vector<Box>& boxes, const std::vector<Box>& factor);

  const Schema& schema_;
  const Tokens& tokens_;
  Database& database_;
  Allowance& allowance_;
  /// Only the first condition that SQLite must check serves as one, since it alone spares a row all
  /// the others, and with them their failures. Nor does one under an OR.
  bool may_be_equation_ = true;
  unsigned open_ors_ = 0;
  std::optional<Equation> equation_;
  /// What multiplying out ORs under ANDs may still take.
  std::size_t spare_bytes_ = std::size_t{16} << 20;
};

}  // namespace tuplegrid::engine
