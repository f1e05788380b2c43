#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace tuplegrid::cli {

bool is_utf8(std::string_view text);

/// Whether the texts are equal but for ASCII case, as field names are.
inline bool same_word(std::string_view left, std::string_view right) {
  const auto lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

/// The text with escapes in place of invalid bytes and of whatever a terminal would obey.
std::string printable(std::string_view text);

/// The same, but line breaks stay, and the last line gets one.
std::string printable_lines(std::string_view text);

/// How many columns of a terminal printable text takes.
std::size_t display_width(std::string_view text);

/// As much of printable text as fits in so many columns.
std::string_view leading_columns(std::string_view text, std::size_t columns);

}  // namespace tuplegrid::cli
