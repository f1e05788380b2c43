#include "engine/filter/predicate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/filter/plain_filter.h"
#include "engine/filter/planner.h"
#include "engine/filter/respeller.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t max_filter_bytes = std::size_t{256} << 10;

// Text has no NUL, so the first one ends it. A value's number is the length of any bytes.
std::string identity_of(const Filter& filter) {
  std::string identity;
  identity.reserve(filter.text.size() + 16 * filter.parameters.size());
  identity += filter.text;
  for (const ValueView parameter : filter.parameters) {
    const std::int64_t number = parameter.number();
    identity += '\0';
    identity += static_cast<char>(parameter.type());
    identity.append(reinterpret_cast<const char*>(&number), sizeof number);
    if (has_bytes(parameter.type())) identity += parameter.bytes();
  }
  return identity;
}

}  // namespace

Predicate::Predicate(std::string identity, Plan plan)
    : boxes_(std::move(plan.boxes)),
      equation_(std::move(plan.equation)),
      identity_(std::move(identity)) {
  exact_boxes_ = boxes_.size();
  steps_a_row_ = steps_to_search(boxes_);
  if (plan.check) {
    steps_a_row_ += plan.check->steps_a_row();
    exact_boxes_ -= std::ranges::stable_partition(boxes_, &Box::exact).size();
    check_ = std::make_unique<const Check>(std::move(*plan.check));
  }
  boxes_.shrink_to_fit();
}

Predicate::~Predicate() = default;

bool Predicate::matches(Row row) const {
  Allowance allowance = Allowance::full(row.size());
  return matches(row, allowance);
}

std::optional<bool> Predicate::matches_if_quick(Row row) const {
  Allowance allowance = Allowance::slight(row.size());
  try {
    if (allowance.try_spend(steps_a_row_)) return matches(row, allowance);
  } catch (const Error&) {
    if (!allowance.is_overdrawn()) throw;
  }
  return std::nullopt;
}

bool Predicate::matches(Row row, Allowance& allowance) const {
  for (const Box& box : boxes_) {
    if (box.contains(row)) return box.exact || check_->passes(row, allowance);
  }
  return false;
}

bool Predicate::select(std::span<const Row> rows, std::vector<std::uint32_t>& positions,
                       Allowance& allowance) const {
  if (!allowance.try_spend(rows.size() * steps_a_row_)) return false;
  const std::size_t start = positions.size();
  positions.resize(start + rows.size());
  const Positions all = Positions(positions).subspan(start);
  std::iota(all.begin(), all.end(), 0);
  try {
    positions.resize(start + keep_matching(rows.data(), all, allowance).size());
    return true;
  } catch (...) {
    positions.resize(start);
    if (allowance.is_overdrawn()) return false;
    throw;
  }
}

Positions Predicate::keep_matching(const Row* rows, Positions positions,
                                   Allowance& allowance) const {
  if (exact()) return keep_inside(boxes_, rows, positions);
  const auto keep_checked = [&](Positions candidates) {
    return check_->keep_passing(rows, keep_inside(boxes().subspan(exact_boxes_), rows, candidates),
                                allowance);
  };
  if (exact_boxes_ == 0) return keep_checked(positions);
  Undecided undecided(positions);
  undecided.accept(keep_inside(boxes().first(exact_boxes_), rows, undecided.copy()));
  undecided.accept(keep_checked(undecided.copy()));
  return undecided.keep_accepted();
}

FilterCompiler::FilterCompiler(std::shared_ptr<const Schema> schema) : schema_(std::move(schema)) {}

FilterCompiler::~FilterCompiler() = default;

std::shared_ptr<const Predicate> FilterCompiler::compile(const Filter& filter) {
  if (filter.text.size() > max_filter_bytes) {
    throw Error(ErrorCode::too_large,
                fmt::format("a filter of {} bytes is past the limit of {} KiB", filter.text.size(),
                            max_filter_bytes >> 10));
  }
  Tokens tokens(filter.text, "filter", ErrorCode::invalid_filter);
  if (std::optional<Plan> plan = plan_if_plain(*schema_, tokens, filter.parameters)) {
    return std::make_shared<Predicate>(identity_of(filter), std::move(*plan));
  }
  std::string identity = identity_of(filter);
  Allowance allowance = Allowance::full(identity.size());
  Respeller respeller(*schema_, tokens, filter.parameters, allowance);
  Phrase condition = respeller.read_filter();
  if (!database_) database_ = std::make_unique<Database>(*schema_);
  Planner planner(*schema_, tokens, *database_, allowance);
  return std::make_shared<Predicate>(std::move(identity),
                                     planner.plan_filter(std::move(condition)));
}

}  // namespace tuplegrid::engine
