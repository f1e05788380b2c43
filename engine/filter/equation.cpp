#include "engine/filter/equation.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "engine/filter/database.h"
#include "engine/filter/phrase.h"

namespace tuplegrid::engine {
namespace {

// To SQLite, 1 and 1.0 are equal.
std::uint64_t hash_of_shown(ValueView value) {
  if (has_bytes(value.type())) return absl::HashOf(value.bytes());
  return absl::HashOf(value.type() == Type::real ? value.real()
                                                 : static_cast<double>(value.number()));
}

void append_value(Buffer& out, ValueView value) {
  out.put(value.type());
  has_bytes(value.type()) ? out.append_sized(value.bytes()) : out.put(value.number());
}

void append_constraint(Buffer& out, const Constraint& constraint) {
  out.put(constraint.column);
  out.put(constraint.wants_null);
  for (const auto* values : {&constraint.one_of, &constraint.none_of}) {
    out.put(values->size());
    for (const Value& value : *values) append_value(out, value);
  }
  for (const auto* bound : {&constraint.low, &constraint.high}) {
    append_value(out, *bound ? (*bound)->value.view() : ValueView());
    out.put(*bound && (*bound)->inclusive);
  }
}

}  // namespace

std::optional<Equation> Equation::of(const Phrase& condition) {
  const auto& [sql, arguments, statement] = condition.expression;
  const auto is_constant = [](const Argument& one) { return std::holds_alternative<Value>(one); };
  constexpr std::size_t longest_sql = 400;
  if (!condition.is_equation || condition.negated || sql.size() > longest_sql ||
      !std::ranges::all_of(arguments, is_constant))
    return std::nullopt;
  Equation equation;
  equation.computed_ = {sql.substr(1, sql.size() - std::string_view("(=?)").size()),
                        {arguments.begin(), std::prev(arguments.end())},
                        {}};
  equation.constants_hash_ = hash_of_shown(std::get<Value>(arguments.back()));
  return equation;
}

void Equation::prepare(Database& database, std::span<const Box> boxes) {
  Buffer out;
  // No filter has parameters without text.
  out.put('\0');
  out.append_sized(computed_.sql);
  for (const Argument& argument : computed_.arguments) append_value(out, std::get<Value>(argument));
  for (const Box& box : boxes) {
    out.put(box.constraints.size());
    for (const Constraint& constraint : box.constraints) append_constraint(out, constraint);
  }
  family_ = out.view();
  database.prepare_value(computed_);
}

std::optional<std::uint64_t> Equation::hash_for(Row row) const {
  Allowance allowance = Allowance::slight(row.size());
  try {
    allowance.spend(steps_to_run(computed_));
    return hash_of_shown(value_for(computed_, row, allowance));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tuplegrid::engine
