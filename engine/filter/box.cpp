#include "engine/filter/box.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/filter/characters.h"
#include "engine/value/calendar.h"
#include "engine/value/order.h"

namespace tuplegrid::engine {
namespace {

// Each family of types has its own copy of the checks, with no look at the type inside.
template <class Key>
Key key_of(ValueView value) {
  if constexpr (std::same_as<Key, std::string_view>) return value.bytes();
  if constexpr (std::same_as<Key, double>) return value.real();
  if constexpr (std::same_as<Key, std::int64_t>) return value.number();
}

template <class Key>
bool is_listed(const std::vector<Value>& values, Key key) {
  if (values.size() == 1) return key_of<Key>(values.front()) == key;
  return std::ranges::binary_search(values, key, {},
                                    [](const Value& value) { return key_of<Key>(value); });
}

template <class Key>
bool passes(const Constraint& constraint, Key key) {
  if (!constraint.one_of.empty()) return is_listed(constraint.one_of, key);
  if (const auto& low = constraint.low) {
    const Key limit = key_of<Key>(low->value);
    if (low->inclusive ? key < limit : key <= limit) return false;
  }
  if (const auto& high = constraint.high) {
    const Key limit = key_of<Key>(high->value);
    if (high->inclusive ? key > limit : key >= limit) return false;
  }
  return constraint.none_of.empty() || !is_listed(constraint.none_of, key);
}

[[gnu::always_inline]] inline bool passes(const Constraint& constraint, Row row) {
  const ValueView value = row.value(constraint.column, constraint.type);
  if (value.is_null() || constraint.wants_null) return value.is_null() && constraint.wants_null;
  if (has_bytes(constraint.type)) return passes(constraint, value.bytes());
  if (constraint.type == Type::real) return passes(constraint, value.real());
  return passes(constraint, value.number());
}

// There is no branch on the outcome, which a processor could not predict.
template <class Test>
[[gnu::flatten]] Positions keep_if(const Row* rows, Positions positions, Test test) {
  std::size_t kept = 0;
  const std::uint32_t* const end = positions.data() + positions.size();
  for (const std::uint32_t* at = positions.data(); at != end; ++at) {
    prefetch_ahead(rows, at, end);
    const std::uint32_t position = *at;
    positions[kept] = position;
    kept += test(rows[position]) ? 1 : 0;
  }
  return positions.first(kept);
}

template <Type type>
Positions keep_in_range(Column column, SketchRange range, const Row* rows, Positions positions) {
  if (range.low > range.high) return {};
  return keep_if(rows, positions, [=](Row row) {
    const ValueView value = row.value(column, type);
    return !value.is_null() && sketch(value) - range.low <= range.high - range.low;
  });
}

Positions keep_passing(const Constraint& constraint, const Row* rows, Positions positions) {
  const bool is_range_of_numbers = !has_bytes(constraint.type) && !constraint.wants_null &&
                                   constraint.one_of.size() <= 1 && constraint.none_of.empty();
  if (!is_range_of_numbers) {
    return keep_if(rows, positions, [&](Row row) { return passes(constraint, row); });
  }
  const auto keep =
      constraint.type == Type::real ? keep_in_range<Type::real> : keep_in_range<Type::integer>;
  return keep(constraint.column, constraint.sketch_range(), rows, positions);
}

std::string literal(ValueView value) {
  std::string text;
  switch (value.type()) {
    case Type::boolean:
      return value.number() != 0 ? "TRUE" : "FALSE";
    case Type::integer:
      return fmt::to_string(value.number());
    case Type::real:
      return fmt::to_string(value.real());
    case Type::date:
      append_date(text, value.number());
      return fmt::format("DATE '{}'", text);
    case Type::timestamp:
      append_timestamp(text, value.number());
      return fmt::format("TIMESTAMP '{}'", text);
    case Type::blob:
      text = value.bytes().substr(0, 64);
      return fmt::format("X'{}'", excerpt(absl::BytesToHexString(text)));
    default:
      text = printable(excerpt(value.bytes()));
      return fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", "''"}}));
  }
}

std::string membership(const std::vector<Value>& values, const char* single, const char* several) {
  constexpr std::size_t shown = 10;
  if (values.size() == 1) return fmt::format("{} {}", single, literal(values.front()));
  std::vector<std::string> items;
  for (std::size_t at = 0; at < std::min(shown, values.size()); ++at) {
    items.push_back(literal(values[at]));
  }
  if (values.size() > shown) items.push_back(fmt::format("… {} more", values.size() - shown));
  return fmt::format("{} ({})", several, fmt::join(items, ", "));
}

std::vector<std::string> tests_of(const Constraint& constraint) {
  if (constraint.wants_null) return {"IS NULL"};
  if (!constraint.one_of.empty()) return {membership(constraint.one_of, "=", "IN")};
  std::vector<std::string> tests;
  if (const auto& low = constraint.low) {
    tests.push_back(fmt::format("{} {}", low->inclusive ? ">=" : ">", literal(low->value)));
  }
  if (const auto& high = constraint.high) {
    tests.push_back(fmt::format("{} {}", high->inclusive ? "<=" : "<", literal(high->value)));
  }
  if (!constraint.none_of.empty()) tests.push_back(membership(constraint.none_of, "<>", "NOT IN"));
  if (tests.empty()) tests.emplace_back("IS NOT NULL");
  return tests;
}

}  // namespace

bool Constraint::admits(ValueView value) const {
  if (value.is_null() || wants_null) return value.is_null() && wants_null;
  if (has_bytes(type)) return passes(*this, value.bytes());
  return type == Type::real ? passes(*this, value.real()) : passes(*this, value.number());
}

SketchRange Constraint::sketch_range() const {
  constexpr SketchRange nothing{1, 0};
  if (wants_null) return {0, 0};
  if (!one_of.empty()) return {sketch(one_of.front()), sketch(one_of.back())};
  SketchRange range;
  if (low) range.low = sketch(low->value);
  if (high) range.high = sketch(high->value);
  // Other strings share the sketch of a bound, but no other number does.
  if (has_bytes(type)) return range;
  if (low && !low->inclusive && range.low++ == UINT64_MAX) return nothing;
  if (high && !high->inclusive && range.high-- == 0) return nothing;
  return range;
}

bool Box::contains(Row row) const {
  for (const Constraint& constraint : constraints) {
    if (!passes(constraint, row)) return false;
  }
  return true;
}

const Constraint* Box::find(Column column) const {
  const auto found = std::ranges::find(constraints, column, &Constraint::column);
  return found == constraints.end() ? nullptr : &*found;
}

std::string Box::describe(const Schema& schema) const {
  std::vector<std::string> terms;
  for (const Constraint& constraint : constraints) {
    const std::string name = quote_name(schema.columns()[constraint.column].name);
    for (const std::string& test : tests_of(constraint)) terms.push_back(name + ' ' + test);
  }
  return terms.empty() ? "TRUE" : fmt::to_string(fmt::join(terms, " AND "));
}

bool any_contains(std::span<const Box> boxes, Row row) {
  for (const Box& box : boxes) {
    if (box.contains(row)) return true;
  }
  return false;
}

std::size_t steps_to_search(std::span<const Box> boxes) {
  std::size_t steps = 0;
  for (const Box& box : boxes) steps += 4 * (box.constraints.size() + 1);
  return steps;
}

Positions keep_inside(std::span<const Box> boxes, const Row* rows, Positions positions) {
  if (boxes.empty()) return {};
  if (boxes.size() > 1) {
    return keep_if(rows, positions, [&](Row row) { return any_contains(boxes, row); });
  }
  for (const Constraint& constraint : boxes.front().constraints) {
    positions = keep_passing(constraint, rows, positions);
  }
  return positions;
}

}  // namespace tuplegrid::engine
