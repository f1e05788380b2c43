#pragma once

#include <cstdint>
#include <string_view>

#include "tuplegrid/value.h"

// Booleans, numbers and times as people write them. Each reader gives NULL for anything else.

namespace tuplegrid::cli {

/// The two ways to read what could be read in two ways. `plain` reads only what is the same in
/// both.
enum class Style : std::uint8_t { plain, decimal_point, decimal_comma, day_first, month_first };

struct Spelling {
  Style style = Style::plain;
  /// The space declares the type, so "007" is a number and "yes" a boolean.
  bool declared = false;
  /// Years 69 to 99 are 19xx, and 00 to 68 are 20xx.
  bool short_years = false;
};

ValueView read_boolean(std::string_view text, Spelling spelling);

/// An INTEGER, or a DOUBLE if it has a fraction or an exponent. Thousands may be set apart.
ValueView read_number(std::string_view text, Spelling spelling);

/// A DATE, or a TIMESTAMP if a time of day follows.
ValueView read_time(std::string_view text, Spelling spelling);

/// The reader for a type: one of the three above, or null.
using Reader = ValueView (*)(std::string_view, Spelling);
Reader reader_for(Type type);

/// NA, N/A, NULL or \N.
bool means_missing(std::string_view text);

}  // namespace tuplegrid::cli
