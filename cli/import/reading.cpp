#include "cli/import/reading.h"

#include <algorithm>
#include <cmath>

#include "cli/flaw.h"
#include "cli/message.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::cli {
namespace {

// A spreadsheet saves a whole number of 12 digits or more as 1.23457E+11, and the rest is gone.
bool may_be_rounded(std::string_view cell, ValueView value) {
  return value.type() == Type::real && std::abs(value.real()) >= 1e11 && cell.contains("E+");
}

bool fits_some_style(std::string_view cell, Type type) {
  constexpr Style styles[] = {Style::decimal_point, Style::decimal_comma, Style::day_first,
                              Style::month_first};
  return std::ranges::any_of(styles, [&](Style style) {
    const Spelling spelling{.style = style, .declared = true, .short_years = true};
    return !exactly_as(type, reader_for(type)(cell, spelling)).is_null();
  });
}

}  // namespace

ValueView Reading::read(std::string_view cell, std::uint64_t line, std::string_view column) const {
  const std::string_view bare = without_spaces(cell);
  const ValueView found = reader_for(type)(bare, spelling);
  if (found.type() == type) return ValueView::of_number(type, found.number());
  if (bare.empty() || means_missing(bare)) return {};
  if (type == Type::integer && may_be_rounded(bare, found)) {
    fail("{} may have lost digits in a spreadsheet, and the field is INTEGER. Save it in full",
         cite(line, column, cell));
  }
  if (const ValueView value = exactly_as(type, found); !value.is_null()) return value;
  const std::string message = misfit(line, column, cell, type);
  if (spelling.declared && !fits_some_style(bare, type)) throw Flaw("{}", message);
  fail("{}", message);
}

std::string cite(std::uint64_t line, std::string_view column, std::string_view cell) {
  return fmt::format("line {}, column {}: {}", line, quote_name(column), excerpt(cell));
}

std::string misfit(std::uint64_t line, std::string_view column, std::string_view cell, Type type) {
  return fmt::format(
      "{} doesn't fit the type {}{}. If it stands for a missing value, give it with --null; if "
      "the line has units or totals, leave it out with --first-line or --last-line",
      cite(line, column, cell), to_string(type), type == Type::blob ? " (base64)" : "");
}

ValueView exactly_as(Type type, ValueView value) {
  const auto goes = [&](Type from, Type to) { return value.type() == from && type == to; };
  if (value.type() == type) return value;
  if (goes(Type::date, Type::timestamp)) return Timestamp(value.as<Date>());
  if (goes(Type::integer, Type::real)) {
    const auto real = static_cast<double>(value.number());
    if (real < 0x1p63 && static_cast<std::int64_t>(real) == value.number()) return real;
  } else if (goes(Type::real, Type::integer)) {
    const double real = value.real();
    if (std::abs(real) < 0x1p53 && real == std::trunc(real)) return static_cast<std::int64_t>(real);
  } else if (goes(Type::timestamp, Type::date)) {
    const auto time = value.as<Timestamp>();
    if (const Date day = floor<std::chrono::days>(time); day == time) return day;
  }
  return {};
}

std::string_view without_spaces(std::string_view text) {
  constexpr std::string_view no_break = "\u00a0";
  while (text.starts_with(' ') || text.starts_with(no_break)) {
    text.remove_prefix(text[0] == ' ' ? 1 : no_break.size());
  }
  while (text.ends_with(' ') || text.ends_with(no_break)) {
    text.remove_suffix(text.back() == ' ' ? 1 : no_break.size());
  }
  return text;
}

}  // namespace tuplegrid::cli
