#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {

inline constexpr std::size_t max_bracket_levels = 64;

enum class TokenKind : std::uint8_t { word, quoted_name, text, blob, number, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  /// As written, with any quotes. It points into the source, and so tells its position.
  std::string_view spelling;

  /// Whether this is the given symbol, or the given upper-case word in any case.
  bool is(std::string_view expected) const {
    const auto upper = [](char byte) { return byte >= 'a' && byte <= 'z' ? byte - 32 : byte; };
    return std::ranges::equal(spelling, expected, {}, upper);
  }
  bool is_among(std::span<const std::string_view> spellings) const {
    return std::ranges::any_of(spellings, [this](std::string_view one) { return is(one); });
  }
  bool is_name() const { return kind == TokenKind::word || kind == TokenKind::quoted_name; }

  /// The name, text or bytes that the token stands for.
  std::string content() const;
};

/// SQL text as tokens, read from the front. Its brackets are balanced and not nested too deep.
class Tokens {
 public:
  /// Refusals name the `subject`, such as "filter", and carry `code`. The source must outlive this.
  Tokens(std::string_view source, std::string_view subject, ErrorCode code);

  /// Past the last token there is always an `end`.
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool at_end() const { return peek().kind == TokenKind::end; }

  const Token& take() { return at_end() ? peek() : tokens_[next_++]; }
  bool skip(std::string_view expected) {
    if (!peek().is(expected)) return false;
    ++next_;
    return true;
  }
  void expect(std::string_view expected) {
    if (!skip(expected)) refuse_next(expected);
  }

  /// How many of all the tokens are this word or symbol.
  std::size_t count(std::string_view expected) const;

  /// The source from `first` to the last token taken.
  std::string_view since(const Token& first) const;

  /// Throws with the position of `where`, which is part of the source.
  [[noreturn]] void refuse(std::string_view where, std::string_view reason) const;
  [[noreturn]] void refuse_as_too_large(std::string_view where, std::string_view reason) const;
  [[noreturn]] void refuse_next(std::string_view expected) const;

 private:
  void check_encoding() const;
  std::string_view skip_space(std::string_view rest) const;
  Token read_token(std::string_view rest) const;
  std::string_view read_quoted(std::string_view rest, std::size_t opening) const;
  std::string_view read_number(std::string_view rest) const;
  std::string_view read_symbol(std::string_view rest) const;
  std::string message(std::string_view where, std::string_view reason) const;

  std::string_view source_;
  std::string_view subject_;
  ErrorCode code_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace tuplegrid::engine
