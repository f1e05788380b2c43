#include "cli/import/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return same_word(text, word); });
}

template <bool (*belongs)(char)>
std::string_view take_run(std::string_view& text) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, belongs));
  text.remove_prefix(run.size());
  return run;
}

inline bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return number;
}

// Only for types without bytes, which the view would outlive.
ValueView read_standard(Type type, std::string_view text) {
  const auto value = from_text(type, text);
  return value ? value->view() : ValueView();
}

/// A cell written again in the standard spelling.
class Respelt {
 public:
  static constexpr std::size_t longest_cell = 400;

  Respelt& operator<<(std::string_view part) {
    for (const char byte : part) bytes_[size_++] = byte;
    return *this;
  }
  Respelt& two_digits(std::string_view digits) {
    return *this << (digits.size() == 1 ? "0" : "") << digits;
  }
  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  // Respelling adds only a few zeros, dashes and a century.
  std::array<char, longest_cell + 16> bytes_;
  std::size_t size_ = 0;
};

// With a longer whole part, a DOUBLE has no digits left for the fraction.
constexpr std::ptrdiff_t sure_digits = std::numeric_limits<double>::digits10;

// Accounts write -5 as (5) or 5-.
bool skip_ledger_minus(std::string_view& text) {
  if (!text.ends_with('-') && !(text.ends_with(')') && skip(text, "("))) return false;
  text.remove_suffix(1);
  return true;
}

std::string_view thousands_mark(std::string_view text, Spelling spelling) {
  for (const std::string_view mark : {"\u00a0", "\u202f", "'", "’"}) {
    if (text.starts_with(mark)) return mark;
  }
  if (text.starts_with(' ') && (spelling.declared || spelling.style != Style::plain)) return " ";
  if (text.starts_with(',') && spelling.style == Style::decimal_point) return ",";
  if (text.starts_with('.') && spelling.style == Style::decimal_comma) return ".";
  return {};
}

bool take_thousands(std::string_view& text, std::string_view first, Spelling spelling,
                    Respelt& out) {
  const std::string_view mark = thousands_mark(text, spelling);
  if (mark.empty()) return true;
  if (first.empty() || first.size() > 3 || first[0] == '0') return false;
  while (skip(text, mark)) {
    const std::string_view group = take_run<is_digit>(text);
    if (group.size() != 3) return false;
    out << group;
  }
  return true;
}

struct DateParts {
  std::string_view year;
  std::string_view month;
  std::string_view day;
};

std::string_view month_number(std::string_view word) {
  constexpr std::array<std::string_view, 12> names = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  constexpr std::string_view numbers = "010203040506070809101112";
  for (std::size_t month = 0; month < names.size() && word.size() >= 3; ++month) {
    if (same_word(word, names[month].substr(0, word.size()))) return numbers.substr(2 * month, 2);
  }
  return {};
}

constexpr bool is_date_mark(char byte) {
  return byte == '-' || byte == '/' || byte == '.' || byte == ' ' || byte == ',';
}

std::optional<DateParts> take_date(std::string_view& text, Spelling spelling) {
  std::array<std::string_view, 3> parts;
  std::array<std::string_view, 3> marks;
  std::optional<std::size_t> named;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (at > 0) marks[at] = take_run<is_date_mark>(text);
    parts[at] = take_run<is_digit>(text);
    if (parts[at].empty() && !named && at < 2) {
      parts[at] = month_number(take_run<is_letter>(text));
      named = at;
    }
    if (parts[at].empty()) return std::nullopt;
  }
  const auto [first, second, third] = parts;
  if (!named && (marks[1] != marks[2] || marks[1].find_first_of("-/.") != 0)) return std::nullopt;
  if (first.size() == 4) return DateParts{first, second, third};
  // Such as the version number 1.2.10.
  if (!named && third.size() == 2 && marks[1] != "/" && first.size() + second.size() < 4) {
    return std::nullopt;
  }
  if (named ? named == 0 : spelling.style == Style::month_first) {
    return DateParts{third, first, second};
  }
  if (named || spelling.style == Style::day_first || parse<int>(first) == parse<int>(second)) {
    return DateParts{third, second, first};
  }
  return std::nullopt;
}

// Takes "9:05 PM" or "21:05:30.25+01:00". What follows the hour is left to the ISO 8601 reader.
bool respell_clock(std::string_view text, Respelt& out) {
  auto hour = parse<int>(take_run<is_digit>(text));
  if (!hour || *hour > 23) return false;
  if (text.ends_with(" UTC") || text.ends_with(" GMT")) text.remove_suffix(4);
  if (text.size() > 2 && is_one_of(text.substr(text.size() - 2), {"am", "pm"})) {
    if (*hour < 1 || *hour > 12) return false;
    hour = *hour % 12 + (same_word(text.substr(text.size() - 2), "pm") ? 12 : 0);
    text.remove_suffix(2);
    if (text.ends_with("\u202f")) text.remove_suffix(3);
  }
  (out << "T").two_digits(fmt::format_int(*hour).c_str()) << text;
  return true;
}

}  // namespace

ValueView read_boolean(std::string_view text, Spelling spelling) {
  if (same_word(text, "true")) return true;
  if (same_word(text, "false")) return false;
  if (spelling.declared && is_one_of(text, {"1", "t", "y", "yes"})) return true;
  if (spelling.declared && is_one_of(text, {"0", "f", "n", "no"})) return false;
  return {};
}

ValueView read_number(std::string_view text, Spelling spelling) {
  if (text.empty() || text.size() > Respelt::longest_cell) return {};
  // Most numbers need no respelling.
  if (is_digit(text[0]) && (text[0] != '0' || text.size() == 1 || text[1] == '.')) {
    std::int64_t integer = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), integer);
    if (stop == text.end() && error == std::errc()) return integer;
    if (text.end() - stop > 1 && *stop == '.' && spelling.style == Style::decimal_point &&
        stop - text.begin() <= sure_digits) {
      return parse<double>(text);
    }
  }
  Respelt out;
  const bool negative =
      skip(text, "-") || skip(text, "−") || (spelling.declared && skip_ledger_minus(text));
  const bool plus = !negative && skip(text, "+");
  if (negative) out << "-";
  const std::string_view whole = take_run<is_digit>(text);
  if (whole.empty() && is_one_of(text, {"inf", "infinity"})) {
    return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  }
  // As numbers, the code 007 and the telephone number +4722334455 would lose a character.
  if (!spelling.declared && whole.size() > 1 && whole[0] == '0') return {};
  out << whole;
  const std::string_view point = spelling.style == Style::decimal_comma ? "," : ".";
  if (!text.empty() && !text.starts_with(point) && !take_thousands(text, whole, spelling, out)) {
    return {};
  }
  if (text.empty()) {
    if (plus && !spelling.declared) return {};
    if (const auto integer = parse<std::int64_t>(out.text())) return *integer;
    return spelling.declared ? read_standard(Type::real, out.text()) : ValueView();
  }
  if (spelling.style != Style::plain && skip(text, point)) {
    const std::string_view fraction = take_run<is_digit>(text);
    if (!spelling.declared && (fraction.empty() || std::ssize(out.text()) > sure_digits + 1))
      return {};
    out << "." << fraction;
  } else if (!spelling.declared && text.size() > 1 && text[0] == 'E' && is_digit(text[1])) {
    return {};  // More likely a code, such as 12E3.
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return {};
  return parse<double>((out << text).text());
}

ValueView read_time(std::string_view text, Spelling spelling) {
  if (text.size() < 6 || text.size() > Respelt::longest_cell) return {};
  if (text[4] == '-') {
    const ValueView iso = read_standard(text.size() == 10 ? Type::date : Type::timestamp, text);
    if (!iso.is_null()) return iso;
  }
  const auto date = take_date(text, spelling);
  if (!date) return {};
  Respelt out;
  if (date->year.size() == 2 && spelling.short_years) out << (date->year >= "69" ? "19" : "20");
  ((out << date->year << "-").two_digits(date->month) << "-").two_digits(date->day);
  if (text.empty()) return read_standard(Type::date, out.text());
  const bool clock_follows = skip(text, "T") || skip(text, ", ") || skip(text, " ");
  if (!clock_follows || !respell_clock(text, out)) return {};
  return read_standard(Type::timestamp, out.text());
}

Reader reader_for(Type type) {
  switch (type) {
    case Type::boolean:
      return read_boolean;
    case Type::integer:
    case Type::real:
      return read_number;
    case Type::date:
    case Type::timestamp:
      return read_time;
    default:
      return nullptr;
  }
}

bool means_missing(std::string_view text) { return is_one_of(text, {"NA", "N/A", "NULL", "\\N"}); }

}  // namespace tuplegrid::cli
