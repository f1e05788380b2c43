#include "cli/unicode.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>

namespace tuplegrid::cli {
namespace {

struct Character {
  /// Negative for a byte that starts no character.
  std::int32_t code = -1;
  std::string_view bytes;
};

inline Character take_character(std::string_view& text) {
  Character character{static_cast<signed char>(text[0]), text.substr(0, 1)};
  if (character.code < 0) {
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &character.code);
    if (size > 0) character.bytes = text.substr(0, static_cast<std::size_t>(size));
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

// Besides the control characters, these break lines or turn the rest of one around.
bool is_obeyed(std::int32_t code) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t take_width(std::string_view& text) {
  return static_cast<std::size_t>(utf8proc_charwidth(take_character(text).code));
}

}  // namespace

bool is_utf8(std::string_view text) {
  // Most text is ASCII, which shows in the bytes' high bits, eight at a time.
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080'8080'8080'8080) != 0) break;
  }
  while (!text.empty()) {
    if (take_character(text).code < 0) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code >= 0 && !is_obeyed(code)) {
      safe += bytes;
    } else if (code == '\n' || code == '\r' || code == '\t') {
      safe += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code < 0x80) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else {
      safe += fmt::format("\\u{:04x}", code);
    }
  }
  return safe;
}

std::string printable_lines(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    safe += printable(line) + '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return safe;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_width(text);
  return width;
}

std::string_view leading_columns(std::string_view text, std::size_t columns) {
  std::size_t width = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t fitting = text.size() - rest.size();
    width += take_width(rest);
    if (width > columns) return text.substr(0, fitting);
  }
  return text;
}

}  // namespace tuplegrid::cli
