#include "engine/filter/plain_filter.h"

#include <array>

#include "engine/filter/box_algebra.h"
#include "engine/filter/comparison.h"
#include "engine/value/validity.h"

namespace tuplegrid::engine {
namespace {

std::optional<Comparison::Sign> plain_sign(const Token& token) {
  if (token.is("=")) return Comparison::Sign::equal;
  if (token.is("<")) return Comparison::Sign::less;
  if (token.is("<=")) return Comparison::Sign::less_or_equal;
  if (token.is(">")) return Comparison::Sign::greater;
  if (token.is(">=")) return Comparison::Sign::greater_or_equal;
  return std::nullopt;
}

std::optional<Column> plain_column(const Schema& schema, const Token& name, ValueView parameter) {
  // The others reach a Comparison in another form.
  constexpr std::array types = {Type::integer, Type::real, Type::text, Type::blob};
  if (!std::ranges::contains(types, parameter.type()) || flaw_in(parameter) != nullptr ||
      !name.is_name() || name.is("NULL") || name.is("NOT") || name.is("CASE")) {
    return std::nullopt;
  }
  const std::optional<Column> column = schema.find(name.content());
  return column && schema.type(*column) == parameter.type() ? column : std::nullopt;
}

}  // namespace

std::optional<Plan> plan_if_plain(const Schema& schema, const Tokens& tokens,
                                  std::span<const Value> parameters) {
  // A name, a sign, a mark, and AND or the end.
  constexpr std::size_t tokens_a_term = 4;
  if (parameters.empty()) return std::nullopt;
  Plan plan;
  plan.boxes.reserve(parameters.size());
  Comparison comparison{.values = {Value()}};
  for (std::size_t term = 0; term < parameters.size(); ++term) {
    const auto token = [&](std::size_t at) { return tokens.peek(term * tokens_a_term + at); };
    const bool is_last = term + 1 == parameters.size();
    const auto sign = plain_sign(token(1));
    const bool has_form = sign && token(2).is("?") &&
                          (is_last ? token(3).kind == TokenKind::end : token(3).is("AND"));
    const auto column = has_form ? plain_column(schema, token(0), parameters[term]) : std::nullopt;
    if (!column) return std::nullopt;
    comparison.column = *column;
    comparison.sign = *sign;
    comparison.values.front() = parameters[term];
    std::vector<Box> boxes = boxes_of(comparison, parameters[term].type(), false);
    if (boxes.size() != 1) return std::nullopt;
    plan.boxes.push_back(std::move(boxes.front()));
  }
  std::optional<Box> box = intersection(plan.boxes);
  plan.boxes.clear();
  if (box) plan.boxes.push_back(std::move(*box));
  return plan;
}

}  // namespace tuplegrid::engine
