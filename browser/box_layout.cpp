#include "browser/box_layout.h"

#include <algorithm>
#include <tuple>

#include "engine/value/order.h"

namespace tuplegrid::browser {
namespace {

using engine::Constraint;

// Several IN lists multiply. This bound keeps a box's share of the index linear in its size.
constexpr std::size_t combinations_per_value = 4;

bool lists_values(const Constraint& constraint) {
  return constraint.wants_null || !constraint.one_of.empty();
}

std::size_t open_ends(const Constraint& constraint) {
  if (lists_values(constraint)) return 0;
  return (constraint.low ? 0 : 1) + (constraint.high ? 0 : 1);
}

/// Counts an excluded end as inside, so that `age > 18` covers another `age > 18`.
bool covers(const Constraint& constraint, ValueView constant) {
  if (lists_values(constraint)) return constraint.admits(constant);
  return (!constraint.low || engine::compare(constraint.low->value, constant) <= 0) &&
         (!constraint.high || engine::compare(constant, constraint.high->value) <= 0);
}

}  // namespace

BoxLayout::BoxLayout(std::span<const Constraint* const> constraints) {
  std::size_t values = 0;
  for (const Constraint* constraint : constraints) values += constraint->one_of.size();

  std::size_t combinations = 1;
  for (const Constraint* constraint : constraints) {
    const Term term{constraint->column, constraint->type};
    const std::size_t factor = constraint->wants_null ? 1 : constraint->one_of.size();
    if (factor == 1 || (factor > 1 && combinations * factor <= combinations_per_value * values)) {
      hashed.push_back(term);
      combinations *= factor;
    } else if (ranged.size() < 2) {
      ranged.push_back(term);
    }
  }
  std::ranges::sort(hashed);
}

std::vector<const Constraint*> ConstraintRanking::rank(const engine::Box& box) {
  if (box.constraints.size() == 1) return {box.constraints.data()};

  std::vector<std::tuple<std::size_t, std::size_t, const Constraint*>> scored;
  for (const Constraint& constraint : box.constraints) {
    Sample& sample = samples_[constraint.column];
    scored.emplace_back(sample.count_covered(constraint), open_ends(constraint), &constraint);
    sample.add(constraint);
  }
  std::ranges::sort(scored);

  std::vector<const Constraint*> ranked;
  ranked.reserve(scored.size());
  for (const auto& score : scored) ranked.push_back(std::get<const Constraint*>(score));
  return ranked;
}

std::size_t ConstraintRanking::Sample::count_covered(const Constraint& constraint) const {
  if (open_ends(constraint) == 2) return sample_size;
  return static_cast<std::size_t>(
      std::ranges::count_if(std::span(constants).first(std::min(added, sample_size)),
                            [&](const Value& constant) { return covers(constraint, constant); }));
}

void ConstraintRanking::Sample::add(const Constraint& constraint) {
  if (open_ends(constraint) == 2) return;
  Value& constant = constants[added++ % sample_size];
  if (constraint.wants_null) {
    constant = {};
  } else if (!constraint.one_of.empty()) {
    constant = constraint.one_of[added % constraint.one_of.size()];
  } else {
    constant = (constraint.low ? constraint.low : constraint.high)->value;
  }
}

}  // namespace tuplegrid::browser
