#include "tuplegrid/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/value/calendar.h"
#include "engine/value/schema.h"
#include "engine/value/validity.h"

namespace tuplegrid {
namespace {

void append_double(std::string& out, double number) {
  if (std::isnan(number)) {
    out += "NaN";
  } else if (std::isinf(number)) {
    out += number > 0 ? "Infinity" : "-Infinity";
  } else {
    std::array<char, 32> room;
    const std::string_view digits(room.data(),
                                  fmt::format_to(room.data(), FMT_COMPILE("{}"), number));
    out += digits;
    if (digits.find_first_of(".e") == std::string_view::npos) out += ".0";
  }
}

template <class Number>
std::optional<Number> read_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::optional<Value> read_double(std::string_view text) {
  const auto number = read_number<double>(text);
  if (!number || std::isnan(*number)) return std::nullopt;
  if (std::abs(*number) >= 0x1p53) {
    // An integer widens to a double only if it is exact there.
    const std::string_view digits = text.substr(text.find_first_not_of("+-0"));
    if (std::ranges::all_of(digits, absl::ascii_isdigit) &&
        digits != fmt::format("{:.0f}", std::abs(*number))) {
      return std::nullopt;
    }
  }
  return *number;
}

std::optional<Value> tagged(Type type, std::optional<std::int64_t> number) {
  if (!number) return std::nullopt;
  return ValueView::of_number(type, *number);
}

}  // namespace

void append_text(std::string& out, ValueView value) {
  switch (value.type()) {
    case Type::null:
      break;
    case Type::boolean:
      out += value.number() != 0 ? "true" : "false";
      break;
    case Type::integer: {
      const fmt::format_int digits(value.number());
      out.append(digits.data(), digits.size());
      break;
    }
    case Type::real:
      append_double(out, value.real());
      break;
    case Type::text:
    case Type::json:
      out += value.bytes();
      break;
    case Type::blob:
      out += absl::Base64Escape({value.bytes().data(), value.bytes().size()});
      break;
    case Type::date:
      engine::append_date(out, value.number());
      break;
    case Type::timestamp:
      engine::append_timestamp(out, value.number());
      break;
  }
}

std::string to_text(ValueView value) {
  std::string out;
  append_text(out, value);
  return out;
}

std::optional<Value> from_text(Type type, std::string_view text) {
  switch (type) {
    case Type::null:
      if (text.empty()) return Value();
      break;
    case Type::boolean:
      if (engine::same_name(text, "true")) return true;
      if (engine::same_name(text, "false")) return false;
      break;
    case Type::integer:
      return tagged(type, read_number<std::int64_t>(text));
    case Type::real:
      return read_double(text);
    case Type::text:
      if (engine::is_utf8(text)) return text;
      break;
    case Type::blob:
      if (Blob blob; absl::Base64Unescape({text.data(), text.size()}, &blob.bytes)) return blob;
      break;
    case Type::date:
      return tagged(type, engine::parse_date(text));
    case Type::timestamp:
      return tagged(type, engine::parse_timestamp(text));
    case Type::json:
      if (engine::is_json(text)) return ValueView::of_bytes(type, text);
      break;
  }
  return std::nullopt;
}

}  // namespace tuplegrid
