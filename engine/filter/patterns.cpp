#include "engine/filter/patterns.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "engine/filter/characters.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// UTF-8 never has these bytes, so they can stand for the wildcards once those are escaped.
constexpr char plain_percent = '\xFE';
constexpr char plain_underscore = '\xFF';

char masked(char byte) {
  if (byte == '%') return plain_percent;
  return byte == '_' ? plain_underscore : byte;
}

char unmasked(char byte) {
  if (byte == plain_percent) return '%';
  return byte == plain_underscore ? '_' : byte;
}

[[noreturn]] void fail_match(const std::string& reason) {
  throw Error(ErrorCode::filter_failed, reason);
}

// A piece is what lies between two %. Each has a fixed number of characters, so its leftmost
// place is as good as any later one, and nothing is ever tried again.
class LikeSearch {
 public:
  LikeSearch(std::string_view text, Allowance& allowance) : rest_(text), allowance_(allowance) {}

  bool at_end() const { return rest_.empty(); }

  bool skip(std::string_view piece) {
    std::string_view text = rest_;
    for (const char wanted : piece) {
      allowance_.spend(2);
      if (text.empty() || (wanted != '_' && unmasked(wanted) != text.front())) return false;
      text.remove_prefix(wanted == '_' ? first_characters(text, 1).size() : 1);
    }
    rest_ = text;
    return true;
  }

  bool skip_past(std::string_view piece) {
    const auto is_special = [](char byte) { return byte == '_' || unmasked(byte) != byte; };
    const std::string_view lead(piece.begin(), std::ranges::find_if(piece, is_special));
    while (rest_.size() >= piece.size()) {
      const std::size_t start = find_part(rest_, lead);
      allowance_.spend(std::min(start, rest_.size()) / 2 + (lead.empty() ? 0 : 16));
      if (start == npos) break;
      rest_.remove_prefix(start);
      if (skip(piece)) return true;
      rest_.remove_prefix(first_characters(rest_, 1).size());
    }
    return false;
  }

  bool ends_with(std::string_view piece) {
    rest_ = last_characters(rest_, count_characters(piece));
    return skip(piece) && at_end();
  }

 private:
  std::string_view rest_;
  Allowance& allowance_;
};

class Regexp final : public Matcher {
 public:
  Regexp(std::string_view pattern, const RE2::Options& options)
      : compiled_(re2::StringPiece(pattern.data(), pattern.size()), options) {
    if (!compiled_.ok()) fail_match(fmt::format("bad REGEXP: {}", excerpt(compiled_.error())));
    // A class such as \pL has a long program, of which each byte visits little.
    width_ = pattern.find('{') == npos ? std::min(size(), pattern.size()) : size();
  }

  std::size_t size() const { return static_cast<std::size_t>(compiled_.ProgramSize()); }

  Value test(ValueView value, Allowance& allowance) const override {
    if (value.is_null()) return {};
    const std::string_view text = value.bytes();
    // RE2 can't be stopped on its way, so its worst case is paid in advance.
    allowance.spend(text.size() * width_);
    return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), compiled_) ? 1 : 0;
  }

 private:
  RE2 compiled_;
  /// How many places in the pattern a match can be at, at once.
  std::size_t width_ = 0;
};

// Unicode's classes, and ranges whose case is folded, are spelt out as a pattern is parsed.
std::size_t steps_to_parse(std::string_view pattern) {
  constexpr std::size_t steps_a_class = 200'000;
  const bool may_fold = pattern.find("(?") != npos && pattern.find('i') != npos;
  std::size_t steps = 2'000 + 100 * pattern.size();
  for (std::size_t at = 1; at < pattern.size(); ++at) {
    const bool is_named = pattern[at - 1] == '\\' && (pattern[at] == 'p' || pattern[at] == 'P');
    const bool is_wide = pattern[at - 1] == '-' && (pattern[at] == '\\' || pattern[at] & 0x80);
    if (is_named || (may_fold && is_wide)) steps += steps_a_class;
  }
  return steps;
}

}  // namespace

std::string apply_escape(std::string_view pattern, std::string_view escape) {
  if (count_characters(escape) != 1) fail_match("ESCAPE takes exactly one character");
  std::string applied;
  while (!pattern.empty()) {
    const bool is_escaped = pattern.starts_with(escape);
    if (is_escaped) pattern.remove_prefix(escape.size());
    if (pattern.empty())
      fail_match("a LIKE pattern ends with its ESCAPE character; write that twice");
    applied += is_escaped ? masked(pattern.front()) : pattern.front();
    pattern.remove_prefix(1);
  }
  return applied;
}

bool like(std::string_view text, std::string_view pattern, Allowance& allowance) {
  allowance.spend(2 * pattern.size());
  LikeSearch search(text, allowance);
  std::size_t percent = pattern.find('%');
  if (!search.skip(pattern.substr(0, percent))) return false;
  if (percent == npos) return search.at_end();
  while (true) {
    pattern.remove_prefix(percent + 1);
    percent = pattern.find('%');
    if (percent == npos) return search.ends_with(pattern);
    if (!search.skip_past(pattern.substr(0, percent))) return false;
  }
}

LikeStart like_start(std::string_view pattern) {
  const std::size_t end = std::min(pattern.find_first_of("%_"), pattern.size());
  LikeStart start{std::string(pattern.substr(0, end)), pattern.substr(end)};
  std::ranges::transform(start.prefix, start.prefix.begin(), unmasked);
  return start;
}

std::shared_ptr<const Matcher> compile_regexp(std::string_view pattern, std::size_t memory_bytes,
                                              Allowance& allowance) {
  constexpr std::size_t steps_an_instruction = 200;
  // RE2 minds its budget only after parsing, where a class such as \pL takes kilobytes.
  const std::size_t longest = memory_bytes / 128;
  if (pattern.size() > longest) {
    fail_match(fmt::format("a REGEXP of {} bytes is past this filter's limit of {}", pattern.size(),
                           longest));
  }
  allowance.spend(steps_to_parse(pattern));
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(static_cast<std::int64_t>(memory_bytes));
  auto regexp = std::make_shared<Regexp>(pattern, options);
  allowance.spend(steps_an_instruction * regexp->size());
  return regexp;
}

}  // namespace tuplegrid::engine
