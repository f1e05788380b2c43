#include "engine/filter/cast.h"

#include <absl/strings/numbers.h>
#include <sqlite3.h>

#include <array>
#include <chrono>
#include <cmath>

#include "engine/value/calendar.h"
#include "engine/value/schema.h"
#include "engine/value/validity.h"

namespace tuplegrid::engine {
namespace {

bool is_instant(Type type) { return type == Type::date || type == Type::timestamp; }

std::optional<Value> to_number(ValueView value, Type to) {
  if (value.type() == Type::text) {
    const absl::string_view text(value.bytes().data(), value.bytes().size());
    std::int64_t integer = 0;
    double real = 0;
    if (absl::SimpleAtoi(text, &integer)) return to_number(integer, to);
    if (absl::SimpleAtod(text, &real) && std::isfinite(real)) return to_number(real, to);
    return std::nullopt;
  }
  if (value.type() == to) return value;
  if (to == Type::real) return static_cast<double>(value.number());
  const auto integer = truncated(value.real());
  if (!integer) return std::nullopt;
  return *integer;
}

std::optional<Value> to_boolean(ValueView value) {
  if (value.type() == Type::integer) return value.number() != 0 ? 1 : 0;
  if (value.type() == Type::real) return value.real() != 0 ? 1 : 0;
  if (same_name(value.bytes(), "true") || value.bytes() == "1") return 1;
  if (same_name(value.bytes(), "false") || value.bytes() == "0") return 0;
  return std::nullopt;
}

std::optional<Value> to_instant(ValueView value, Type from, Type to) {
  std::optional<std::int64_t> instant;
  if (is_instant(from)) instant = value.number();
  if (value.type() == Type::text) instant = parse_timestamp(value.bytes());
  if (!instant) return std::nullopt;
  return to == Type::date ? day_of(*instant) * microseconds_a_day : *instant;
}

std::optional<Value> to_text(ValueView value, Type from) {
  if (from == Type::boolean) return value.number() != 0 ? "true" : "false";
  if (is_instant(from)) {
    std::string text;
    if (from == Type::date) append_date(text, day_of(value.number()));
    if (from == Type::timestamp) append_timestamp(text, value.number());
    return text;
  }
  if (value.type() == Type::integer) return std::to_string(value.number());
  if (value.type() == Type::real) {
    // The same digits that || gives.
    std::array<char, 32> text{};
    return std::string(sqlite3_snprintf(text.size(), text.data(), "%!.15g", value.real()));
  }
  if (!is_utf8(value.bytes())) return std::nullopt;
  return value.bytes();
}

}  // namespace

ValueView shown(ValueView value) {
  switch (value.type()) {
    case Type::boolean:
    case Type::timestamp:
      return value.number();
    case Type::date:
      return value.number() * microseconds_a_day;
    case Type::json:
      return value.bytes();
    default:
      return value;
  }
}

std::optional<Value> cast(ValueView value, Type from, Type to) {
  if (value.is_null()) return Value();
  if (to == Type::boolean) return to_boolean(value);
  if (to == Type::integer || to == Type::real) return to_number(value, to);
  if (is_instant(to)) return to_instant(value, from, to);
  std::optional<Value> text = to_text(value, from);
  if (!text || (to == Type::json && !is_json(text->view().bytes()))) return std::nullopt;
  if (to == Type::blob) return ValueView::of_bytes(Type::blob, text->view().bytes());
  return text;
}

std::optional<std::int64_t> truncated(double real) {
  if (real < -0x1p63 || real >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

std::int64_t day_of(std::int64_t microseconds) {
  return std::chrono::floor<std::chrono::days>(std::chrono::microseconds(microseconds)).count();
}

}  // namespace tuplegrid::engine
