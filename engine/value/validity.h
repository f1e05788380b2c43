#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/value/buffer.h"
#include "engine/value/calendar.h"
#include "tuplegrid/value.h"

namespace tuplegrid::engine {

inline bool is_ascii(std::string_view text) {
  const char* const start = text.data();
  std::uint64_t bits = 0;
  if (text.size() >= sizeof bits) {
    const char* const last = start + text.size() - sizeof bits;
    for (const char* word = start; word < last; word += sizeof bits)
      bits |= load<std::uint64_t>(word);
    bits |= load<std::uint64_t>(last);
  } else {
    for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  }
  return (bits & 0x8080'8080'8080'8080) == 0;
}

bool is_utf8_beyond_ascii(std::string_view text);

/// Most fields are short and ASCII, and a library call would cost more than the look at them.
inline bool is_utf8(std::string_view text) { return is_ascii(text) || is_utf8_beyond_ascii(text); }

bool is_json(std::string_view text);

/// The integer as a double, if it is exact there.
std::optional<double> exact_double(std::int64_t integer);

/// Why a value of its type can't be stored ("is NaN"), or null if it can.
inline const char* flaw_in(ValueView value) {
  constexpr const char* out_of_range = "is not in the years 0001 to 9999";
  const Type type = value.type();
  const std::int64_t number = value.number();
  if (type == Type::integer) return nullptr;
  if (type == Type::text) return is_utf8(value.bytes()) ? nullptr : "is not valid UTF-8";
  if (type == Type::real) return std::isnan(value.real()) ? "is NaN" : nullptr;
  if (type == Type::timestamp) {
    const bool fits =
        number >= first_day * microseconds_a_day && number < (last_day + 1) * microseconds_a_day;
    return fits ? nullptr : out_of_range;
  }
  if (type == Type::date) return number >= first_day && number <= last_day ? nullptr : out_of_range;
  if (type == Type::boolean)
    return number == 0 || number == 1 ? nullptr : "is neither TRUE nor FALSE";
  return type != Type::json || is_json(value.bytes())
             ? nullptr
             : "is not valid JSON, or has over 1,023 levels, \\u0000 or a number that needs more "
               "than 64 bits";
}

}  // namespace tuplegrid::engine
