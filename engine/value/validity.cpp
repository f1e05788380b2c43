#include "engine/value/validity.h"

#include <simdjson.h>

#include "engine/value/per_thread.h"

namespace tuplegrid::engine {

namespace {

// SQLite would end the string there, and a filter would compare only what comes before.
bool escapes_nul(std::string_view json) {
  for (std::size_t at = json.find('\\'); at != std::string_view::npos;
       at = json.find('\\', at + 2)) {
    if (json.substr(at + 1).starts_with("u0000")) return true;
  }
  return false;
}

}  // namespace

bool is_utf8_beyond_ascii(std::string_view text) { return simdjson::validate_utf8(text); }

bool is_json(std::string_view text) {
  constexpr std::size_t kept_bytes = std::size_t{1} << 20;
  auto& parser = per_thread<simdjson::dom::parser, Json>();
  const bool valid = !text.empty() && parser.parse(text.data(), text.size()).error() == 0;
  if (parser.capacity() > kept_bytes) parser = simdjson::dom::parser();
  return valid && !escapes_nul(text);
}

std::optional<double> exact_double(std::int64_t integer) {
  const auto real = static_cast<double>(integer);
  if (real >= 0x1p63 || static_cast<std::int64_t>(real) != integer) return std::nullopt;
  return real;
}

}  // namespace tuplegrid::engine
