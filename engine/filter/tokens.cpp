#include "engine/filter/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "engine/filter/characters.h"
#include "engine/value/validity.h"

namespace tuplegrid::engine {
namespace {

using namespace std::string_view_literals;

// Longer spellings come before those that they start with.
constexpr std::array symbols = {"("sv,  ")"sv, ","sv,  "?"sv, "=="sv, "="sv,  "<="sv,
                                "<>"sv, "<"sv, ">="sv, ">"sv, "!="sv, "||"sv, "->>"sv,
                                "->"sv, "-"sv, "+"sv,  "*"sv, "/"sv,  "%"sv};

std::string_view hint_for(char stray) {
  switch (stray) {
    case ';':
      return "; there can be no second statement, so remove it";
    case '&':
      return "; write AND";
    case '|':
      return "; write OR";
    case '!':
      return "; write NOT";
    case '`':
    case '[':
      return "; a name goes in double quotes";
    case ':':
    case '@':
    case '$':
      return "; a parameter is written ?";
    case '.':
      return "; a field's name stands alone, and ->> looks inside JSON";
    default:
      return "";
  }
}

bool is_digit(char byte) { return absl::ascii_isdigit(byte); }
bool is_in_word(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || (byte & 0x80) != 0;
}

std::size_t end_of_run(std::string_view text, std::size_t at, bool (*belongs)(char)) {
  while (at < text.size() && belongs(text[at])) ++at;
  return at;
}

}  // namespace

std::string Token::content() const {
  if (kind == TokenKind::blob) return absl::HexStringToBytes({&spelling[2], spelling.size() - 3});
  if (kind != TokenKind::text && kind != TokenKind::quoted_name) return std::string(spelling);
  std::string content;
  for (std::size_t at = 1; at + 1 < spelling.size(); ++at) {
    content += spelling[at];
    if (spelling[at] == spelling.front()) ++at;
  }
  return content;
}

Tokens::Tokens(std::string_view source, std::string_view subject, ErrorCode code)
    : source_(source), subject_(subject), code_(code) {
  check_encoding();
  tokens_.reserve(16);
  std::vector<std::string_view> open;
  for (std::string_view rest = skip_space(source); !rest.empty();) {
    const Token& token = tokens_.emplace_back(read_token(rest));
    if (token.is("(")) {
      if (open.size() == max_bracket_levels) {
        refuse_as_too_large(rest, fmt::format("brackets are nested past the limit of {} levels",
                                              max_bracket_levels));
      }
      open.push_back(rest);
    } else if (token.is(")")) {
      if (open.empty()) refuse(rest, "this bracket closes nothing");
      open.pop_back();
    }
    rest = skip_space(rest.substr(token.spelling.size()));
  }
  if (!open.empty()) refuse(open.back(), "this bracket is never closed");
  tokens_.push_back({TokenKind::end, source.substr(source.size())});
}

void Tokens::check_encoding() const {
  if (!is_utf8(source_)) {
    std::string_view rest = source_;
    while (is_utf8(first_characters(rest, 1))) rest.remove_prefix(first_characters(rest, 1).size());
    refuse(rest, "this is not valid UTF-8");
  }
  if (const std::size_t zero = source_.find('\0'); zero != std::string_view::npos) {
    refuse(source_.substr(zero), "a NUL byte can't be written here");
  }
}

std::string_view Tokens::skip_space(std::string_view rest) const {
  while (!rest.empty()) {
    if (absl::ascii_isspace(rest.front())) {
      rest.remove_prefix(1);
    } else if (rest.starts_with("--")) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    } else if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) refuse(rest, "this comment is never closed");
      rest.remove_prefix(end + 2);
    } else {
      break;
    }
  }
  return rest;
}

Token Tokens::read_token(std::string_view rest) const {
  const char first = rest.front();
  const char second = rest.size() > 1 ? rest[1] : ' ';
  if (first == '\'') return {TokenKind::text, read_quoted(rest, 0)};
  if (first == '"') return {TokenKind::quoted_name, read_quoted(rest, 0)};
  if ((first == 'x' || first == 'X') && second == '\'') {
    const std::string_view blob = read_quoted(rest, 1);
    const std::string_view digits = blob.substr(2, blob.size() - 3);
    if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      refuse(rest, "a blob is written as pairs of hexadecimal digits, as in X'0AFF'");
    }
    return {TokenKind::blob, blob};
  }
  if (is_digit(first) || (first == '.' && is_digit(second))) {
    return {TokenKind::number, read_number(rest)};
  }
  if (is_in_word(first)) return {TokenKind::word, rest.substr(0, end_of_run(rest, 0, is_in_word))};
  if (first == '?' && is_digit(second)) refuse(rest, "a parameter is written ?, with no number");
  return {TokenKind::symbol, read_symbol(rest)};
}

std::string_view Tokens::read_quoted(std::string_view rest, std::size_t opening) const {
  const char quote = rest[opening];
  std::size_t end = opening;
  do {
    end = rest.find(quote, end + 1);
    if (end == std::string_view::npos) {
      refuse(rest,
             fmt::format("this quote is never closed; a {0} inside is written {0}{0}", quote));
    }
  } while (++end < rest.size() && rest[end] == quote);
  return rest.substr(0, end);
}

std::string_view Tokens::read_number(std::string_view rest) const {
  const auto at = [&](std::size_t index) { return index < rest.size() ? rest[index] : ' '; };
  std::size_t end = end_of_run(rest, 0, is_digit);
  if (at(end) == '.') end = end_of_run(rest, end + 1, is_digit);
  if (at(end) == 'e' || at(end) == 'E') {
    const std::size_t digits = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (is_digit(at(digits))) end = end_of_run(rest, digits, is_digit);
  }
  if (is_in_word(at(end))) {
    refuse(rest, fmt::format("{} is not a number; text goes in single quotes, and a name that "
                             "starts with a digit in double quotes",
                             excerpt(rest.substr(0, end_of_run(rest, end, is_in_word)))));
  }
  return rest.substr(0, end);
}

std::string_view Tokens::read_symbol(std::string_view rest) const {
  for (const std::string_view symbol : symbols) {
    if (symbol[0] == rest[0] && rest.starts_with(symbol)) return rest.substr(0, symbol.size());
  }
  refuse(rest, fmt::format("'{}' has no meaning here{}", rest.front(), hint_for(rest.front())));
}

std::size_t Tokens::count(std::string_view expected) const {
  const auto is_expected = [&](const Token& token) { return token.is(expected); };
  return static_cast<std::size_t>(std::ranges::count_if(tokens_, is_expected));
}

std::string_view Tokens::since(const Token& first) const {
  return {first.spelling.begin(), tokens_[next_ - 1].spelling.end()};
}

std::string Tokens::message(std::string_view where, std::string_view reason) const {
  const std::size_t position = count_characters({source_.data(), where.data()}) + 1;
  return fmt::format("in the {} at character {}: {}", subject_, position, printable(reason));
}

void Tokens::refuse(std::string_view where, std::string_view reason) const {
  throw Error(code_, message(where, reason));
}

void Tokens::refuse_as_too_large(std::string_view where, std::string_view reason) const {
  throw Error(ErrorCode::too_large, message(where, reason));
}

void Tokens::refuse_next(std::string_view expected) const {
  const std::string found = at_end() ? "the end" : excerpt(peek().spelling);
  const bool is_symbol = std::ranges::contains(symbols, expected);
  refuse(peek().spelling,
         fmt::format("expected {0}{1}{0} but found {2}", is_symbol ? "'" : "", expected, found));
}

}  // namespace tuplegrid::engine
