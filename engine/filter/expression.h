#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "engine/filter/allowance.h"
#include "tuplegrid/value.h"

namespace tuplegrid::engine {

class Statement;
struct Expression;

/// A test of one value that is costly to set up, and so is set up once for a filter.
class Matcher {
 public:
  virtual ~Matcher() = default;

  /// 1, 0 or NULL. Throws `filter_failed`.
  virtual Value test(ValueView value, Allowance& allowance) const = 0;
};

/// What a `?` stands for: a constant, the matcher of `test(?, x)`, or the expression of `part(?)`.
using Argument = std::variant<Value, std::shared_ptr<const Matcher>, std::shared_ptr<Expression>>;

/// An expression in SQLite's dialect, over the columns c0, c1, … It holds none of the user's
/// text, so filters that differ only in their constants share a statement.
struct Expression {
  std::string sql;
  std::vector<Argument> arguments;
  /// Set by Database::prepare.
  std::shared_ptr<Statement> statement;
};

}  // namespace tuplegrid::engine
