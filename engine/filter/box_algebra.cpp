#include "engine/filter/box_algebra.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <utility>

#include "engine/value/order.h"

namespace tuplegrid::engine {
namespace {

bool is_before(const Value& left, const Value& right) { return std::is_lt(compare(left, right)); }

void append(std::vector<Value>& values, std::vector<Value>& more) {
  std::ranges::move(more, std::back_inserter(values));
}

// Keeps the tighter bound: the one that is `inward` of the other.
void tighten(std::optional<Bound>& bound, std::optional<Bound>& other, std::weak_ordering inward) {
  if (!other) return;
  const std::weak_ordering order = bound ? compare(other->value, bound->value) : inward;
  if (order == inward || (std::is_eq(order) && !other->inclusive)) bound = std::move(other);
}

// Turns the constraint into the list of those candidates that pass it.
bool narrow_to(Constraint& constraint, std::vector<Value> candidates) {
  std::erase_if(candidates, [&](const Value& value) { return !constraint.admits(value); });
  constraint.one_of = std::move(candidates);
  constraint.low.reset();
  constraint.high.reset();
  constraint.none_of.clear();
  return !constraint.one_of.empty();
}

bool intersect(Constraint& constraint, Constraint& other) {
  if (constraint.wants_null || other.wants_null) return constraint.wants_null && other.wants_null;
  if (other.one_of.empty()) std::swap(constraint, other);
  if (!other.one_of.empty()) return narrow_to(constraint, std::move(other.one_of));
  tighten(constraint.low, other.low, std::weak_ordering::greater);
  tighten(constraint.high, other.high, std::weak_ordering::less);
  append(constraint.none_of, other.none_of);
  sort_distinct(constraint.none_of);
  return normalise(constraint);
}

bool intersect(Box& box, Box& other) {
  box.exact &= other.exact;
  std::vector<Constraint>& constraints = box.constraints;
  for (Constraint& constraint : other.constraints) {
    const auto place =
        std::ranges::lower_bound(constraints, constraint.column, {}, &Constraint::column);
    if (place == constraints.end() || place->column != constraint.column) {
      constraints.insert(place, std::move(constraint));
    } else if (!intersect(*place, constraint)) {
      return false;
    }
  }
  return true;
}

std::size_t bytes_of(const Value& value) {
  return sizeof value + (has_bytes(value.type()) ? value.view().bytes().size() : 0);
}

}  // namespace

void sort_distinct(std::vector<Value>& values) {
  std::ranges::sort(values, is_before);
  const auto is_same = [](const Value& left, const Value& right) {
    return !is_before(left, right);
  };
  values.erase(std::unique(values.begin(), values.end(), is_same), values.end());
}

bool normalise(Constraint& constraint) {
  if (constraint.wants_null || !constraint.one_of.empty()) return true;
  if (constraint.type == Type::boolean) {
    const bool passes_both = narrow_to(constraint, {false, true}) && constraint.one_of.size() == 2;
    if (passes_both) constraint.one_of.clear();
    return passes_both || !constraint.one_of.empty();
  }
  const auto& low = constraint.low;
  const auto& high = constraint.high;
  if (low && high && !is_before(low->value, high->value))
    return narrow_to(constraint, {low->value});
  if (high && has_bytes(constraint.type) && high->value.view().bytes().empty()) {
    return narrow_to(constraint, {high->value});
  }
  std::vector<Value> excluded = std::exchange(constraint.none_of, {});
  std::erase_if(excluded, [&](const Value& value) { return !constraint.admits(value); });
  constraint.none_of = std::move(excluded);
  const SketchRange range = constraint.sketch_range();
  return range.low <= range.high;
}

std::optional<Box> intersection(std::span<Box> boxes) {
  if (boxes.empty()) return Box();
  // In pairs, then fours and so on: one by one, a long chain of <> would take quadratic time.
  for (std::size_t step = 1; step < boxes.size(); step *= 2) {
    for (std::size_t at = 0; at + step < boxes.size(); at += 2 * step) {
      if (!intersect(boxes[at], boxes[at + step])) return std::nullopt;
    }
  }
  return std::move(boxes.front());
}

std::vector<Box> intersection(std::span<const Box> left, std::span<const Box> right) {
  std::vector<Box> boxes;
  for (const Box& one : left) {
    for (const Box& other : right) {
      std::array pair = {one, other};
      if (auto both = intersection(pair)) boxes.push_back(std::move(*both));
    }
  }
  return boxes;
}

void merge_alternatives(std::vector<Box>& boxes) {
  if (boxes.size() < 2) return;
  const auto has_everything = [&](bool exact) {
    return std::ranges::any_of(
        boxes, [&](const Box& box) { return box.constraints.empty() && box.exact == exact; });
  };
  if (has_everything(true)) return boxes.assign(1, Box());
  if (has_everything(false)) {
    std::erase_if(boxes, [](const Box& box) { return !box.exact; });
    boxes.emplace_back().exact = false;
  }
  std::vector<Box> merged;
  std::map<std::pair<Column, bool>, std::size_t> lists;
  for (Box& box : boxes) {
    if (box.constraints.size() == 1 && !box.constraints.front().one_of.empty()) {
      Constraint& constraint = box.constraints.front();
      const auto [list, is_new] = lists.try_emplace({constraint.column, box.exact}, merged.size());
      if (!is_new) {
        append(merged[list->second].constraints.front().one_of, constraint.one_of);
        continue;
      }
    }
    merged.push_back(std::move(box));
  }
  for (const auto& [key, list] : lists) sort_distinct(merged[list].constraints.front().one_of);
  boxes = std::move(merged);
}

std::size_t bytes_of(std::span<const Box> boxes) {
  std::size_t bytes = boxes.size_bytes();
  for (const Box& box : boxes) {
    for (const Constraint& constraint : box.constraints) {
      bytes += sizeof constraint;
      for (const Value& value : constraint.one_of) bytes += bytes_of(value);
      for (const Value& value : constraint.none_of) bytes += bytes_of(value);
      if (constraint.low) bytes += bytes_of(constraint.low->value);
      if (constraint.high) bytes += bytes_of(constraint.high->value);
    }
  }
  return bytes;
}

}  // namespace tuplegrid::engine
