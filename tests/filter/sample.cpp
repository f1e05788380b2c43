#include "tests/filter/sample.h"

#include "engine/filter/declaration.h"
#include "engine/value/calendar.h"
#include "engine/value/order.h"

namespace tuplegrid::engine {
namespace {

bool is_well_formed(const Constraint& constraint) {
  const auto are_in_order = [&](const std::vector<Value>& values) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at].type() != constraint.type) return false;
      if (at > 0 && !std::is_lt(compare(values[at - 1], values[at]))) return false;
    }
    return true;
  };
  const auto fits = [&](const std::optional<Bound>& bound) {
    return !bound || bound->value.type() == constraint.type;
  };
  const bool has_range = constraint.low || constraint.high || !constraint.none_of.empty();
  return are_in_order(constraint.one_of) && are_in_order(constraint.none_of) &&
         fits(constraint.low) && fits(constraint.high) &&
         int{constraint.wants_null} + int{!constraint.one_of.empty()} + int{has_range} <= 1;
}

bool is_well_formed(const Box& box) {
  int last_column = -1;
  for (const Constraint& constraint : box.constraints) {
    if (constraint.column <= last_column || !is_well_formed(constraint)) return false;
    last_column = constraint.column;
  }
  return true;
}

bool is_within_sketches(const Box& box, Row row) {
  for (const Constraint& constraint : box.constraints) {
    const ValueView value = row.value(constraint.column, constraint.type);
    const SketchRange range = constraint.sketch_range();
    if (!constraint.admits(value) || sketch(value) < range.low || sketch(value) > range.high) {
      return false;
    }
  }
  return true;
}

bool boxes_agree(const Predicate& predicate, Row row, bool matches) {
  bool is_covered = false;
  for (const Box& box : predicate.boxes()) {
    if (!box.contains(row)) continue;
    if (!is_within_sketches(box, row) || (box.exact && !matches)) return false;
    is_covered = true;
  }
  return is_covered || !matches;
}

}  // namespace

std::shared_ptr<const Schema> schema_of(std::string_view declaration) {
  Definition definition = parse_declaration(declaration);
  definition.name = "sample";
  return std::make_shared<Schema>(std::move(definition));
}

Value date(std::string_view text) {
  return ValueView::of_number(Type::date, parse_date(text).value());
}

Value timestamp(std::string_view text) {
  return ValueView::of_number(Type::timestamp, parse_timestamp(text).value());
}

testing::AssertionResult says(const std::string& message, std::string_view part) {
  if (message.contains(part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << message << "\" lacks \"" << part << '"';
}

Sample::Sample(std::string_view declaration, const std::vector<std::vector<Value>>& rows)
    : schema_(schema_of(declaration)), compiler_(schema_) {
  for (const std::vector<Value>& row : rows) add(row);
}

void Sample::add(const std::vector<Value>& values) {
  std::vector<ValueView> views(values.begin(), values.end());
  if (schema_->is_bag()) views.insert(views.begin(), rows_.size());
  rows_.push_back(append_row(buffers_.emplace_back(), views));
}

Matches Sample::matching(const Filter& filter) {
  SCOPED_TRACE(filter.text.substr(0, 2000));
  const auto predicate = compile(filter);
  Matches matched;
  for (std::uint32_t at = 0; at < rows_.size(); ++at) {
    const bool matches = predicate->matches(rows_[at]);
    EXPECT_EQ(predicate->matches_if_quick(rows_[at]).value_or(matches), matches);
    if (matches) matched.push_back(at);
    EXPECT_TRUE(boxes_agree(*predicate, rows_[at], matches)) << "row " << at;
  }
  Matches selected;
  Allowance ample(std::size_t{1} << 40);
  EXPECT_TRUE(predicate->select(rows_, selected, ample));
  EXPECT_EQ(selected, matched);
  bool exact = true;
  for (const Box& box : predicate->boxes()) {
    EXPECT_TRUE(is_well_formed(box)) << box.describe(*schema_);
    exact &= box.exact;
  }
  EXPECT_EQ(predicate->exact(), exact);
  return matched;
}

std::string Sample::boxes(const Filter& filter) {
  std::string text;
  const auto predicate = compile(filter);
  for (const Box& box : predicate->boxes()) {
    text += text.empty() ? "[" : " [";
    text += box.describe(*schema_) + (box.exact ? "]" : " …]");
  }
  return text;
}

}  // namespace tuplegrid::engine
