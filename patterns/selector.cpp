#include "patterns/selector.h"

#include <algorithm>
#include <array>
#include <vector>

namespace tuplegrid::patterns {
namespace {

constexpr auto keywords = std::to_array<std::string_view>(
    {"and",      "as",           "between",      "both",
     "case",     "current_date", "current_time", "current_timestamp",
     "distinct", "else",         "end",          "escape",
     "false",    "for",          "from",         "in",
     "is",       "leading",      "like",         "not",
     "null",     "or",           "regexp",       "select",
     "then",     "trailing",     "true",         "unknown",
     "when"});
constexpr std::string_view white_space = " \t\n\v\f\r";

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_in_word(char byte) {
  const auto letter = static_cast<char>(byte | 0x20);
  return (letter >= 'a' && letter <= 'z') || is_digit(byte) || byte == '_' || (byte & 0x80) != 0;
}

std::size_t length_up_to(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// That of the white space or the comment at the start, if there is one.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("--")) return length_up_to(text, "\n", 2);
  // An unclosed comment is no gap, so that it stays for the grid to see.
  if (text.starts_with("/*") && text.find("*/", 2) != std::string_view::npos) {
    return length_up_to(text, "*/", 2);
  }
  return std::min(text.find_first_not_of(white_space), text.size());
}

std::size_t token_length(std::string_view text) {
  const char first = text[0];
  std::size_t end = 0;
  if (text.starts_with("/*")) return text.size();
  if (first == '\'' || first == '"') {
    while (end < text.size() && text[end] == first) end = length_up_to(text, {&first, 1}, end + 1);
    return end;
  }
  while (end < text.size() && (is_in_word(text[end]) || (is_digit(first) && text[end] == '.'))) {
    ++end;
  }
  return std::max<std::size_t>(end, 1);
}

std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const std::size_t gap = gap_length(text);
    if (gap == 0) tokens.push_back(text.substr(0, token_length(text)));
    text.remove_prefix(gap > 0 ? gap : tokens.back().size());
  }
  return tokens;
}

bool is_property(const std::vector<std::string_view>& tokens, std::size_t at) {
  const std::string_view token = tokens[at];
  if (token[0] == '"') return token.size() > 1 && token.back() == '"';
  if (!is_in_word(token[0]) || is_digit(token[0])) return false;
  // A function, or the DATE, TIMESTAMP or X of a constant.
  const char next = at + 1 < tokens.size() ? tokens[at + 1][0] : ' ';
  if (next == '(' || next == '\'') return false;
  const bool is_date_part = at >= 2 && tokens[at - 1] == "(" && folded(tokens[at - 2]) == "extract";
  return !is_date_part && !std::ranges::contains(keywords, folded(token));
}

}  // namespace

std::string folded(std::string_view name) {
  std::string lower(name);
  for (char& byte : lower) {
    if (byte >= 'A' && byte <= 'Z') byte |= 0x20;
  }
  return lower;
}

std::string respell_properties(std::string_view selector,
                               const std::function<std::string(const std::string&)>& spell) {
  const std::vector<std::string_view> tokens = tokens_of(selector);
  std::string respelt;
  const char* copied = selector.data();
  bool is_in_type = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    is_in_type = is_in_type ? token != ")" : folded(token) == "as";
    if (is_in_type || !is_property(tokens, at)) continue;
    respelt.append(copied, token.data());
    respelt += spell(folded(token[0] == '"' ? token.substr(1, token.size() - 2) : token));
    copied = token.data() + token.size();
  }
  return respelt.append(copied, selector.data() + selector.size());
}

}  // namespace tuplegrid::patterns
