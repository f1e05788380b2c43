#include "engine/filter/comparison.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/filter/box_algebra.h"
#include "engine/filter/cast.h"
#include "engine/filter/characters.h"
#include "engine/filter/patterns.h"
#include "engine/value/calendar.h"
#include "engine/value/validity.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

using Sign = Comparison::Sign;

// The values of a type that lie nearest to a constant, on either side. NULL where there is none.
struct Neighbours {
  ValueView below;
  ValueView above;
  bool is_exact = false;
};

Neighbours exactly(ValueView value) { return {value, value, true}; }

Neighbours integer_neighbours(ValueView number) {
  if (number.type() == Type::integer) return exactly(number);
  const double real = number.real();
  const auto below = truncated(std::floor(real));
  if (!below) return real > 0 ? Neighbours{INT64_MAX, {}} : Neighbours{{}, INT64_MIN};
  return std::floor(real) == real ? exactly(*below) : Neighbours{*below, *below + 1};
}

Neighbours real_neighbours(ValueView number) {
  if (number.type() == Type::real) return exactly(number);
  if (const auto exact = exact_double(number.number())) return exactly(*exact);
  const auto rounded = static_cast<double>(number.number());
  const auto back = truncated(rounded);
  if (back && *back < number.number()) return {rounded, std::nextafter(rounded, HUGE_VAL)};
  return {std::nextafter(rounded, -HUGE_VAL), rounded};
}

Neighbours boolean_neighbours(ValueView number) {
  const auto real = number.as<double>();
  if (real == 0 || real == 1) return exactly(real == 1);
  if (real < 0) return {{}, false};
  return real > 1 ? Neighbours{true, {}} : Neighbours{false, true};
}

Neighbours date_neighbours(std::int64_t instant) {
  const std::int64_t day = day_of(instant);
  const ValueView date = ValueView::of_number(Type::date, day);
  if (day * microseconds_a_day == instant) return exactly(date);
  return {date, day == last_day ? ValueView() : ValueView::of_number(Type::date, day + 1)};
}

Neighbours neighbours(ValueView constant, Type type) {
  // Only a constant taken out of JSON gets here with a type that was not checked.
  if (has_bytes(constant.type()) != has_bytes(type) ||
      (constant.type() == Type::blob) != (type == Type::blob)) {
    throw Error(ErrorCode::filter_failed,
                fmt::format("a field of type {} is compared with a constant of type {}",
                            to_string(type), to_string(constant.type())));
  }
  if (has_bytes(type)) return exactly(ValueView::of_bytes(type, constant.bytes()));
  if (type == Type::integer) return integer_neighbours(constant);
  if (type == Type::real) return real_neighbours(constant);
  if (type == Type::boolean) return boolean_neighbours(constant);
  if (type == Type::date) return date_neighbours(constant.number());
  return exactly(ValueView::of_number(type, constant.number()));
}

// The lowest text above all that starts with `prefix`, if there is one.
std::optional<std::string> text_after(std::string_view prefix) {
  while (!prefix.empty()) {
    const std::string_view last = last_characters(prefix, 1);
    prefix.remove_suffix(last.size());
    utf8proc_int32_t code = 0;
    utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(last.data()), std::ssize(last),
                     &code);
    if (code == 0x10FFFF) continue;
    std::array<utf8proc_uint8_t, 4> next{};
    const auto size = utf8proc_encode_char(code == 0xD7FF ? 0xE000 : code + 1, next.data());
    return std::string(prefix).append(next.begin(), next.begin() + size);
  }
  return std::nullopt;
}

// Collects the boxes of one comparison, each of a single constraint.
class Alternatives {
 public:
  Alternatives(Column column, Type type) : column_(column), type_(type) {}

  std::vector<Box> take() { return std::move(boxes_); }

  void add_null() {
    Constraint constraint = not_null();
    constraint.wants_null = true;
    add(std::move(constraint));
  }

  void add_members(std::span<const Value> constants, bool negated) {
    std::vector<Value> members;
    for (const Value& constant : constants) {
      // With a NULL in its list, IN is never FALSE.
      if (constant.is_null() && negated) return;
      if (constant.is_null()) continue;
      const Neighbours nearest = neighbours(constant, type_);
      if (nearest.is_exact) members.emplace_back(nearest.below);
    }
    if (members.empty() && !negated) return;
    sort_distinct(members);
    Constraint constraint = not_null();
    (negated ? constraint.none_of : constraint.one_of) = std::move(members);
    add(std::move(constraint));
  }

  void add_range(ValueView constant, bool is_below, bool inclusive) {
    if (constant.is_null()) return;
    const Neighbours nearest = neighbours(constant, type_);
    const ValueView limit = is_below ? nearest.below : nearest.above;
    if (limit.is_null()) return;
    Constraint constraint = not_null();
    (is_below ? constraint.high : constraint.low) = Bound{limit, inclusive || !nearest.is_exact};
    add(std::move(constraint));
  }

  void add_like(ValueView pattern, bool negated) {
    if (pattern.is_null()) return;
    const auto [prefix, rest] = like_start(pattern.bytes());
    if (rest.empty()) return add_members(std::array{Value(prefix)}, negated);
    const bool is_prefix_alone = rest.find_first_not_of('%') == std::string_view::npos;
    if (!is_utf8(prefix) || (!is_prefix_alone && (negated || prefix.empty()))) {
      boxes_.emplace_back().exact = false;
      return;
    }
    const auto after = text_after(prefix);
    if (negated) {
      add_range(prefix, true, false);
      if (after) add_range(*after, false, true);
      return;
    }
    Constraint constraint = not_null();
    if (!prefix.empty()) constraint.low = Bound{ValueView::of_bytes(type_, prefix), true};
    if (after) constraint.high = Bound{ValueView::of_bytes(type_, *after), false};
    add(std::move(constraint), is_prefix_alone);
  }

 private:
  Constraint not_null() const {
    Constraint constraint;
    constraint.column = column_;
    constraint.type = type_;
    return constraint;
  }

  void add(Constraint constraint, bool exact = true) {
    if (!normalise(constraint)) return;
    Box& box = boxes_.emplace_back();
    box.constraints.push_back(std::move(constraint));
    box.exact = exact;
  }

  Column column_;
  Type type_;
  std::vector<Box> boxes_;
};

}  // namespace

std::vector<Box> boxes_of(const Comparison& comparison, Type type, bool negated) {
  Alternatives alternatives(comparison.column, type);
  const Sign sign = comparison.sign;
  const ValueView first = comparison.values.front();
  if (sign == Sign::equal || sign == Sign::unequal) {
    alternatives.add_members(comparison.values, negated != (sign == Sign::unequal));
  } else if (sign == Sign::is) {
    if (first.is_null() != negated) alternatives.add_null();
    alternatives.add_members(std::span(comparison.values).first(first.is_null() ? 0 : 1), negated);
  } else if (sign == Sign::like) {
    alternatives.add_like(first, negated);
  } else {
    const bool is_below = sign == Sign::less || sign == Sign::less_or_equal;
    const bool inclusive = sign == Sign::less_or_equal || sign == Sign::greater_or_equal;
    alternatives.add_range(first, is_below != negated, inclusive != negated);
  }
  return alternatives.take();
}

}  // namespace tuplegrid::engine
