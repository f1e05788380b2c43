#include "engine/filter/functions.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "engine/filter/cast.h"
#include "engine/filter/characters.h"
#include "engine/filter/json_paths.h"
#include "engine/filter/patterns.h"
#include "engine/value/order.h"
#include "engine/value/per_thread.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

[[noreturn]] void fail(const std::string& reason) { throw Error(ErrorCode::filter_failed, reason); }

// A value taken out of JSON may be text where a number is wanted.
bool are_numbers(const Call& call) {
  return std::ranges::none_of(call.arguments, has_bytes, &ValueView::type);
}

// Far enough from the ends of int64 that two of these can be added.
std::int64_t count_in(ValueView number) {
  return static_cast<std::int64_t>(std::clamp(number.as<double>(), -0x1p53, 0x1p53));
}

constexpr std::uint64_t low_bits = 0x0101'0101'0101'0101;
constexpr std::uint64_t high_bits = low_bits << 7;

// Eight characters at once. A byte's sum reaches its high bit if the byte is that letter or beyond.
template <bool to_upper>
std::uint64_t change_ascii_case(std::uint64_t word) {
  constexpr std::uint64_t first = to_upper ? 'a' : 'A';
  const auto from = [&](std::uint64_t letter) { return word + low_bits * (0x80 - letter); };
  return word ^ (from(first) & ~from(first + 26) & high_bits) >> 2;
}

template <bool to_upper>
Value change_case(const Call& call) {
  constexpr std::size_t steps_a_look_up = 16;
  std::string_view text = call.arguments[0].bytes();
  std::string changed;
  changed.reserve(text.size());
  while (!text.empty()) {
    if (std::uint64_t word = text.size() >= 8 ? load<std::uint64_t>(text.data()) : high_bits;
        (word & high_bits) == 0) {
      word = change_ascii_case<to_upper>(word);
      changed.append(reinterpret_cast<const char*>(&word), sizeof word);
      text.remove_prefix(sizeof word);
      continue;
    }
    const char first = text.front();
    utf8proc_int32_t code = 0;
    const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const auto size = (first & 0x80) == 0 ? 1 : utf8proc_iterate(bytes, std::ssize(text), &code);
    if (size <= 1) {
      changed +=
          (first & 0x80) == 0 ? static_cast<char>(change_ascii_case<to_upper>(first)) : first;
    } else if (to_upper && code == U'ß') {
      changed += "SS";
    } else {
      call.allowance.spend(steps_a_look_up);
      std::array<utf8proc_uint8_t, 4> encoded{};
      code = to_upper ? utf8proc_toupper(code) : utf8proc_tolower(code);
      changed.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(code, encoded.data()));
    }
    text.remove_prefix(size <= 1 ? 1 : static_cast<std::size_t>(size));
  }
  return changed;
}

Value char_length(const Call& call) { return count_characters(call.arguments[0].bytes()); }

Value octet_length(const Call& call) { return call.arguments[0].bytes().size(); }

Value position(const Call& call) {
  const std::string_view text = call.arguments[1].bytes();
  const std::size_t start = find_part(text, call.arguments[0].bytes());
  return start == std::string_view::npos ? 0 : count_characters(text.substr(0, start)) + 1;
}

// A start below 1 lies before the text. SQLite would count it from the end.
Value substring(const Call& call) {
  const auto& arguments = call.arguments;
  if (!are_numbers({arguments.subspan(1), call.allowance})) return {};
  const std::int64_t start = count_in(arguments[1]);
  const auto before = [](std::string_view text, std::int64_t place) {
    return first_characters(text, static_cast<std::size_t>(std::max<std::int64_t>(place - 1, 0)));
  };
  std::string_view text = arguments[0].bytes();
  if (arguments.size() == 3) {
    if (count_in(arguments[2]) < 0) fail("SUBSTRING was given a negative length");
    text = before(text, start + count_in(arguments[2]));
  }
  call.allowance.spend(text.size());
  return text.substr(before(text, start).size());
}

Value trim_ends(const Call& call) {
  constexpr std::size_t most_characters = 64;
  const auto ends = static_cast<TrimmedEnds>(call.arguments[0].number());
  const std::string_view unwanted = call.arguments[1].bytes();
  std::string_view text = call.arguments[2].bytes();
  if (count_characters(unwanted) > most_characters) {
    fail(fmt::format("TRIM takes at most {} characters to remove", most_characters));
  }
  const auto size_if_unwanted = [&](std::string_view character) {
    call.allowance.spend(8 + unwanted.size());
    return !unwanted.contains(character) ? 0 : character.size();
  };
  if (ends != TrimmedEnds::trailing) {
    while (const auto size = size_if_unwanted(first_characters(text, 1))) text.remove_prefix(size);
  }
  if (ends != TrimmedEnds::leading) {
    while (const auto size = size_if_unwanted(last_characters(text, 1))) text.remove_suffix(size);
  }
  return text;
}

Value extract(const Call& call) {
  const std::chrono::microseconds instant(call.arguments[1].number());
  const auto days = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{std::chrono::sys_days(days)};
  const std::chrono::hh_mm_ss clock(instant - days);
  switch (static_cast<InstantPart>(call.arguments[0].number())) {
    case InstantPart::year:
      return int{date.year()};
    case InstantPart::month:
      return unsigned{date.month()};
    case InstantPart::day:
      return unsigned{date.day()};
    case InstantPart::hour:
      return clock.hours().count();
    case InstantPart::minute:
      return clock.minutes().count();
    case InstantPart::second:
      break;
  }
  if (clock.subseconds().count() == 0) return clock.seconds().count();
  return std::chrono::duration<double>(clock.seconds() + clock.subseconds()).count();
}

// SQLite's goes through doubles, which lose the low digits of large integers.
Value modulo(const Call& call) {
  const ValueView dividend = call.arguments[0];
  const ValueView divisor = call.arguments[1];
  if (!are_numbers(call) || divisor.as<double>() == 0) return {};
  if (dividend.type() == Type::real || divisor.type() == Type::real) {
    return std::fmod(dividend.as<double>(), divisor.as<double>());
  }
  return divisor.number() == -1 ? 0 : dividend.number() % divisor.number();
}

// Rounds the decimal digits that people see, half away from zero, so 2.675 becomes 2.68. SQLite's
// ignores a negative number of places, and also goes through doubles.
Value round_to(const Call& call) {
  if (!are_numbers(call)) return {};
  const ValueView number = call.arguments[0];
  if (!std::isfinite(number.as<double>())) return number;
  std::array<char, 400> room{};
  const auto [end, error] =
      number.type() == Type::real
          ? std::to_chars(room.begin(), room.end(), number.real(), std::chars_format::fixed)
          : std::to_chars(room.begin(), room.end(), number.number());
  const bool negative = room[0] == '-';
  std::string digits(room.begin(), end);
  digits.replace(0, negative ? 1 : 0, 1, '0');
  const auto point = std::ranges::find(digits, '.') - digits.begin();
  const std::int64_t kept = point + (call.arguments.size() == 2 ? count_in(call.arguments[1]) : 0);
  std::erase(digits, '.');
  if (kept >= std::ssize(digits)) return number;
  const auto cut = digits.begin() + std::max<std::int64_t>(kept, 0);
  const bool rounds_up = *cut >= '5';
  std::fill(cut, digits.end(), '0');
  if (rounds_up) {
    auto digit = cut - 1;
    for (; *digit == '9'; --digit) *digit = '0';
    ++*digit;
  }
  if (number.type() == Type::real) digits.insert(digits.begin() + point, '.');
  if (negative) digits.insert(digits.begin(), '-');
  const auto exact = cast(digits, Type::text, number.type());
  return exact ? *exact : cast(digits, Type::text, Type::real).value_or(Value());
}

Value convert(const Call& call) {
  const auto from = static_cast<Type>(call.arguments[1].number());
  const auto to = static_cast<Type>(call.arguments[2].number());
  const bool must_succeed = call.arguments[3].number() != 0;
  std::optional<Value> result = cast(call.arguments[0], from, to);
  if (!result && must_succeed) fail(fmt::format("a constant is not a valid {}", to_string(to)));
  return std::move(result).value_or(Value());
}

Value matches_like(const Call& call) {
  return like(call.arguments[1].bytes(), call.arguments[0].bytes(), call.allowance) ? 1 : 0;
}

Value escaped(const Call& call) {
  return apply_escape(call.arguments[0].bytes(), call.arguments[1].bytes());
}

Value matches_regexp(const Call& call) {
  // A computed pattern is mostly the same for each row, and costs far more to compile than to test.
  struct Last {
    std::string pattern;
    std::size_t steps = 0;
    std::shared_ptr<const Matcher> regexp;
  };
  Last& last = per_thread<Last, Last>();
  const std::string_view pattern = call.arguments[1].bytes();
  if (last.regexp && last.pattern == pattern) {
    // What a row costs must not depend on the rows before it.
    call.allowance.spend(last.steps);
  } else {
    const std::size_t before = call.allowance.left();
    auto regexp = compile_regexp(pattern, max_regexp_bytes, call.allowance);
    last = {std::string(pattern), before - call.allowance.left(), std::move(regexp)};
  }
  return last.regexp->test(call.arguments[0], call.allowance);
}

// Stands before what SQLite copies by itself, so that those bytes are counted too.
Value counted(const Call& call) { return call.arguments[0]; }

class ValueSet final : public Matcher {
 public:
  explicit ValueSet(std::vector<Value> values) : values_(std::move(values)) {
    has_null_ = std::erase_if(values_, [](const Value& value) { return value.is_null(); }) > 0;
    for (Value& value : values_) value = plainest(value);
    std::ranges::sort(values_, is_before);
  }

  Value test(ValueView value, Allowance& /*allowance*/) const override {
    if (value.is_null()) return {};
    if (std::binary_search(values_.begin(), values_.end(), plainest(value), is_before)) return 1;
    return has_null_ ? Value() : Value(0);
  }

 private:
  // A whole double becomes the integer that it equals.
  static ValueView plainest(ValueView value) {
    if (value.type() != Type::real || value.real() != std::trunc(value.real())) return value;
    const auto integer = truncated(value.real());
    return integer ? ValueView(*integer) : value;
  }

  static bool is_before(ValueView left, ValueView right) {
    if (left.type() != right.type()) return left.type() < right.type();
    return std::is_lt(compare(left, right));
  }

  std::vector<Value> values_;
  bool has_null_ = false;
};

constexpr Function all_functions[] = {{"upper", 1, change_case<true>, 2},
                                      {"lower", 1, change_case<false>, 2},
                                      {"char_length", 1, char_length},
                                      {"octet_length", 1, octet_length, 0},
                                      {"position", 2, position},
                                      {"substring", 2, substring, 0},
                                      {"substring", 3, substring, 0},
                                      {"trim_ends", 3, trim_ends, 0},
                                      {"extract", 2, extract},
                                      {"mod", 2, modulo},
                                      {"round", 1, round_to},
                                      {"round", 2, round_to},
                                      {"convert", 4, convert, 2},
                                      {"like", 2, matches_like, 0},
                                      {"json_document", 2, json_document, 0},
                                      {"json_step", 1, json_step, 4},
                                      {"escaped", 2, escaped, 4},
                                      {"matches_regexp", 2, matches_regexp, 0},
                                      {"counted", 1, counted, 0, false}};

}  // namespace

std::span<const Function> functions() { return all_functions; }

std::shared_ptr<const Matcher> make_value_set(std::vector<Value> values) {
  return std::make_shared<ValueSet>(std::move(values));
}

}  // namespace tuplegrid::engine
