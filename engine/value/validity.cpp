#include "engine/value/validity.h"

#include <simdjson.h>

#include <cmath>

#include "engine/value/buffer.h"
#include "engine/value/calendar.h"

namespace tuplegrid::engine {

bool is_utf8(std::string_view text) {
  // Most fields are short and ASCII, and the library call costs more than this look at them.
  std::uint64_t bits = 0;
  if (text.size() >= sizeof bits) {
    const char* const last = text.data() + text.size() - sizeof bits;
    for (const char* word = text.data(); word < last; word += sizeof bits) {
      bits |= load<std::uint64_t>(word);
    }
    bits |= load<std::uint64_t>(last);
  } else {
    for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  }
  return (bits & 0x8080'8080'8080'8080) == 0 || simdjson::validate_utf8(text);
}

bool is_json(std::string_view text) {
  constexpr std::size_t kept_bytes = std::size_t{1} << 20;
  thread_local simdjson::dom::parser parser;
  const bool valid = !text.empty() && parser.parse(text.data(), text.size()).error() == 0;
  if (parser.capacity() > kept_bytes) parser = simdjson::dom::parser();
  return valid;
}

std::optional<double> exact_double(std::int64_t integer) {
  const auto real = static_cast<double>(integer);
  if (real >= 0x1p63 || static_cast<std::int64_t>(real) != integer) return std::nullopt;
  return real;
}

const char* flaw_in(ValueView value) {
  constexpr const char* out_of_range = "is not in the years 0001 to 9999";
  const std::int64_t number = value.number();
  switch (value.type()) {
    case Type::boolean:
      return number == 0 || number == 1 ? nullptr : "is neither TRUE nor FALSE";
    case Type::real:
      return std::isnan(value.real()) ? "is NaN" : nullptr;
    case Type::text:
      return is_utf8(value.bytes()) ? nullptr : "is not valid UTF-8";
    case Type::json:
      return is_json(value.bytes()) ? nullptr : "is not valid JSON";
    case Type::date:
      return number >= first_day && number <= last_day ? nullptr : out_of_range;
    case Type::timestamp:
      return number >= first_day * microseconds_a_day &&
                     number < (last_day + 1) * microseconds_a_day
                 ? nullptr
                 : out_of_range;
    default:
      return nullptr;
  }
}

}  // namespace tuplegrid::engine
