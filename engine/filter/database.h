#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/filter/expression.h"
#include "engine/filter/virtual_table.h"

namespace tuplegrid::engine {

class Connection;

/// A private SQLite database that holds nothing but the virtual table for one schema. It stays
/// open for as long as any expression that it has prepared. Failures throw `filter_failed`.
class Database {
 public:
  explicit Database(const Schema& schema);

  /// Asks SQLite's planner what the condition demands of the columns.
  Probe probe(const Expression& condition, Allowance& allowance);

  /// Readies the condition for `keep_matching`.
  void prepare(Expression& condition);

  /// The same for `value_for`, of an expression without parts.
  void prepare_value(Expression& expression);

 private:
  std::shared_ptr<Statement> statement_for(std::string sql);
  void prepare_parts(const Expression& expression);

  std::shared_ptr<Connection> connection_;
  std::unordered_map<std::string, std::shared_ptr<Statement>> recent_;
};

/// Keeps the rows for which a prepared condition is TRUE.
Positions keep_matching(const Expression& condition, const Row* rows, Positions positions,
                        Allowance& allowance);

Value value_for(const Expression& expression, Row row, Allowance& allowance);

/// What a prepared expression may cost for a row, besides the work on its text.
std::size_t steps_to_run(const Expression& expression);

}  // namespace tuplegrid::engine
