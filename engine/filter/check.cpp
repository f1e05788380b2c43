#include "engine/filter/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/filter/characters.h"
#include "engine/filter/database.h"
#include "engine/filter/repeats.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

// Removes from `positions` those of `unwanted`, which are all among them.
Positions without(Positions positions, Positions unwanted) {
  std::size_t kept = 0;
  std::size_t removed = 0;
  for (const std::uint32_t position : positions) {
    const bool is_unwanted = removed < unwanted.size() && unwanted[removed] == position;
    positions[kept] = position;
    kept += is_unwanted ? 0 : 1;
    removed += is_unwanted ? 1 : 0;
  }
  return positions.first(kept);
}

Positions keep_in_sqlite(const Check::InSqlite& step, const Row* rows, Positions positions,
                         Allowance& allowance) {
  try {
    std::optional<Repeats> repeats;
    if (step.sole_column) repeats = Repeats::find(*step.sole_column, rows, positions);
    if (!repeats) return keep_matching(step.condition, rows, positions, allowance);
    return repeats->keep_like(keep_matching(step.condition, rows, repeats->firsts(), allowance));
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("the filter failed on an entry: {}", printable(error.what())));
  }
}

}  // namespace

bool Check::passes(Row row, Allowance& allowance) const {
  const auto passes_row = [&](const Check& check) { return check.passes(row, allowance); };
  if (const auto* inside = std::get_if<Inside>(&step)) return any_contains(inside->boxes, row);
  if (const auto* all = std::get_if<AllOf>(&step))
    return std::ranges::all_of(all->checks, passes_row);
  if (const auto* any = std::get_if<AnyOf>(&step))
    return std::ranges::any_of(any->checks, passes_row);
  std::uint32_t position = 0;
  return !keep_in_sqlite(std::get<InSqlite>(step), &row, {&position, 1}, allowance).empty();
}

Positions Check::keep_passing(const Row* rows, Positions positions, Allowance& allowance) const {
  if (positions.empty()) return positions;
  if (const auto* inside = std::get_if<Inside>(&step)) {
    return keep_inside(inside->boxes, rows, positions);
  }
  if (const auto* all = std::get_if<AllOf>(&step)) {
    for (const Check& check : all->checks)
      positions = check.keep_passing(rows, positions, allowance);
    return positions;
  }
  if (const auto* any = std::get_if<AnyOf>(&step)) {
    Undecided undecided(positions);
    for (const Check& check : any->checks) {
      undecided.accept(check.keep_passing(rows, undecided.copy(), allowance));
    }
    return undecided.keep_accepted();
  }
  return keep_in_sqlite(std::get<InSqlite>(step), rows, positions, allowance);
}

std::size_t Check::steps_a_row() const {
  if (const auto* inside = std::get_if<Inside>(&step)) return steps_to_search(inside->boxes);
  if (const auto* asked = std::get_if<InSqlite>(&step)) return steps_to_run(asked->condition);
  const auto* const all = std::get_if<AllOf>(&step);
  std::size_t steps = 0;
  for (const Check& check : all != nullptr ? all->checks : std::get<AnyOf>(step).checks) {
    steps += check.steps_a_row();
  }
  return steps;
}

Positions Undecided::copy() { return copy_ = undecided_; }

void Undecided::accept(Positions passed) { undecided_.resize(without(undecided_, passed).size()); }

Positions Undecided::keep_accepted() { return without(positions_, undecided_); }

}  // namespace tuplegrid::engine
