#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

// Text as a sequence of code points. Nothing here reads past the end of malformed UTF-8.

namespace tuplegrid::engine {

inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

inline std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// The first `count` characters, or all if there are fewer.
inline std::string_view first_characters(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    do ++end;
    while (end < text.size() && !starts_character(text[end]));
  }
  return text.substr(0, end);
}

/// The last `count` characters, or all if there are fewer.
inline std::string_view last_characters(std::string_view text, std::size_t count) {
  std::size_t start = text.size();
  for (; count > 0 && start > 0; --count) {
    do --start;
    while (start > 0 && !starts_character(text[start]));
  }
  return text.substr(start);
}

/// Where `part` first occurs, or npos. Unlike string_view::find, it takes linear time.
std::size_t find_part(std::string_view text, std::string_view part);

/// The text with its control characters spelt out, so that a terminal only shows it.
std::string printable(std::string_view text);

/// The text, cut short if it is too long to quote in a message.
std::string excerpt(std::string_view text);

}  // namespace tuplegrid::engine
