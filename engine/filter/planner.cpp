#include "engine/filter/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/filter/box_algebra.h"
#include "engine/filter/repeats.h"

namespace tuplegrid::engine {
namespace {

// Each box is a check on every scanned row and an entry in the filter index, so an AND of ORs is
// multiplied out only this far.
constexpr std::size_t max_product_boxes = 64;

bool are_exact(const std::vector<Box>& boxes) { return std::ranges::all_of(boxes, &Box::exact); }

bool has_check(const Plan& plan) { return plan.check.has_value(); }

void append(std::vector<Box>& boxes, std::vector<Box> more) {
  std::ranges::move(more, std::back_inserter(boxes));
}

// Short conditions run faster as one statement. Long ones would reach SQLite's limits. Among a few,
// one that reads a sole column stays apart, so that a scan can pass over that column's repeats.
bool absorb(Check& check, std::string_view word, Check& next, bool is_among_few) {
  constexpr std::size_t longest_sql = 200;
  auto* const first = std::get_if<Check::InSqlite>(&check.step);
  auto* const second = std::get_if<Check::InSqlite>(&next.step);
  if (first == nullptr || second == nullptr) return false;
  const bool read_alike = first->sole_column == second->sole_column;
  if (is_among_few && !read_alike) return false;
  Expression& both = first->condition;
  if (both.sql.size() + second->condition.sql.size() > longest_sql) return false;
  both.sql = fmt::format("({} {} {})", both.sql, word, second->condition.sql);
  std::ranges::move(second->condition.arguments, std::back_inserter(both.arguments));
  if (!read_alike) first->sole_column.reset();
  return true;
}

// The native checks go first, since they are cheap. The rest stay in the order written, so that
// one can guard the next against a failure.
template <class Junction>
Check joined(std::vector<Check> checks, std::vector<Plan>& parts) {
  const std::string_view word = std::same_as<Junction, Check::AllOf> ? "AND" : "OR";
  const bool are_few = std::ranges::count_if(parts, has_check) <= 4;
  for (Plan& part : parts) {
    if (!part.check || (!checks.empty() && absorb(checks.back(), word, *part.check, are_few)))
      continue;
    checks.push_back(std::move(*part.check));
  }
  if (checks.size() == 1) return std::move(checks.front());
  return {Junction{std::move(checks)}};
}

}  // namespace

Plan Planner::plan_filter(Phrase condition) {
  Plan whole = plan(std::move(condition), true);
  if (!whole.check) return whole;
  prepare(*whole.check);
  if (!equation_) return whole;
  equation_->prepare(database_, whole.boxes);
  whole.equation = std::make_unique<const Equation>(std::move(*equation_));
  return whole;
}

void Planner::prepare(Check& check) {
  if (auto* const step = std::get_if<Check::InSqlite>(&check.step)) {
    database_.prepare(step->condition);
  } else if (auto* const all = std::get_if<Check::AllOf>(&check.step)) {
    for (Check& one : all->checks) prepare(one);
  } else if (auto* const any = std::get_if<Check::AnyOf>(&check.step)) {
    for (Check& one : any->checks) prepare(one);
  }
}

Plan Planner::plan(Phrase condition, bool is_whole) {
  using Form = Phrase::Form;
  if (condition.form == Form::is_true && !condition.negated) {
    return plan(std::move(condition.items.front()), is_whole);
  }
  if (condition.form != Form::all && condition.form != Form::any) {
    return plan_leaf(std::move(condition));
  }
  const bool is_all = (condition.form == Form::all) != condition.negated;
  open_ors_ += is_all ? 0 : 1;
  std::vector<Plan> parts;
  parts.reserve(condition.items.size());
  for (Phrase& item : condition.items) {
    item.negated ^= condition.negated;
    parts.push_back(plan(std::move(item), false));
  }
  open_ors_ -= is_all ? 0 : 1;
  return is_all ? plan_all(std::move(parts), is_whole) : plan_any(std::move(parts), is_whole);
}

Plan Planner::plan_all(std::vector<Plan> parts, bool is_whole) {
  std::vector<Box> exact_singles;
  std::vector<Box> singles;
  std::vector<Plan*> factors;
  for (Plan& part : parts) {
    if (part.boxes.empty()) return {};
    if (part.boxes.size() > 1) {
      factors.push_back(&part);
    } else {
      (part.check ? singles : exact_singles).push_back(std::move(part.boxes.front()));
    }
  }
  std::optional<Box> box = intersection(exact_singles);
  if (!box) return {};

  // The boxes of the whole filter are always looked at first. A branch's check stands alone.
  std::vector<Check> native;
  const bool may_need_check = !factors.empty() || !singles.empty();
  if (may_need_check && !is_whole && !box->constraints.empty()) {
    native.push_back({Check::Inside{{*box}}});
  }
  if (!singles.empty()) {
    singles.push_back(std::move(*box));
    box = intersection(singles);
    if (!box) return {};
  }

  Plan plan;
  plan.boxes.push_back(std::move(*box));
  bool is_complete = true;
  std::ranges::stable_sort(factors, {}, [](const Plan* factor) { return factor->boxes.size(); });
  for (Plan* const factor : factors) {
    const bool is_included = multiply(plan.boxes, factor->boxes);
    is_complete &= is_included;
    if (!factor->check && !(is_included && is_whole)) {
      native.push_back({Check::Inside{std::move(factor->boxes)}});
    }
  }
  for (Box& one : plan.boxes) one.exact &= is_complete;
  if (!are_exact(plan.boxes)) plan.check = joined<Check::AllOf>(std::move(native), parts);
  return plan;
}

bool Planner::multiply(std::vector<Box>& boxes, const std::vector<Box>& factor) {
  if (spare_bytes_ == 0) return false;
  if (boxes.size() > 1 && boxes.size() * factor.size() > max_product_boxes) return false;
  const std::size_t bytes = boxes.size() * bytes_of(factor) + factor.size() * bytes_of(boxes);
  if (bytes > spare_bytes_) {
    // Measuring took time too, which further factors must not take again and again.
    spare_bytes_ = 0;
    return false;
  }
  spare_bytes_ -= bytes;
  boxes = intersection(boxes, factor);
  return true;
}

Plan Planner::plan_any(std::vector<Plan> parts, bool is_whole) {
  Plan plan;
  for (Plan& part : parts) {
    if (!part.check) append(plan.boxes, std::move(part.boxes));
  }
  merge_alternatives(plan.boxes);
  if (std::ranges::none_of(parts, has_check)) return plan;

  std::vector<Check> native;
  if (!is_whole && !plan.boxes.empty()) native.push_back({Check::Inside{plan.boxes}});
  for (Plan& part : parts) {
    if (part.check) append(plan.boxes, std::move(part.boxes));
  }
  merge_alternatives(plan.boxes);
  if (!are_exact(plan.boxes)) plan.check = joined<Check::AnyOf>(std::move(native), parts);
  return plan;
}

Plan Planner::plan_leaf(Phrase condition) {
  const std::string_view source = condition.source;
  try {
    Plan plan{probe(condition)};
    if (are_exact(plan.boxes)) return plan;
    if (std::exchange(may_be_equation_, false) && open_ors_ == 0)
      equation_ = Equation::of(condition);
    Expression expression = flattened(std::move(condition)).expression;
    const std::optional<Column> column = sole_column_of(expression);
    plan.check = Check{Check::InSqlite{std::move(expression), column}};
    return plan;
  } catch (const Error& error) {
    tokens_.refuse(source, error.what());
  }
}

std::vector<Box> Planner::probe(Phrase& condition) {
  if (condition.negated && condition.form == Phrase::Form::value) {
    const Probe found = database_.probe(condition.expression, allowance_);
    if (found.outcome == Probe::Outcome::exact) return boxes_where_false(found);
  }
  condition = flattened(std::move(condition));
  return boxes_where_true(database_.probe(condition.expression, allowance_));
}

std::vector<Box> Planner::boxes_where_true(const Probe& probe) const {
  if (probe.outcome == Probe::Outcome::never) return {};
  std::vector<Box> boxes;
  for (const Comparison& comparison : probe.comparisons) {
    std::vector<Box> more = boxes_of(comparison, schema_.type(comparison.column), false);
    boxes = &comparison == &probe.comparisons.front() ? std::move(more) : intersection(boxes, more);
  }
  if (probe.comparisons.empty()) boxes.emplace_back();
  for (Box& box : boxes) box.exact &= probe.outcome == Probe::Outcome::exact;
  return boxes;
}

std::vector<Box> Planner::boxes_where_false(const Probe& probe) const {
  std::vector<Box> boxes;
  for (const Comparison& comparison : probe.comparisons) {
    append(boxes, boxes_of(comparison, schema_.type(comparison.column), true));
  }
  return boxes;
}

}  // namespace tuplegrid::engine
