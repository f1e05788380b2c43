#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tuplegrid/tuple.h"

// What `export` writes and `import` relies on, beyond RFC 4180.

namespace tuplegrid::cli {

/// Stands first in a row whose values are all NULL, which would otherwise pass for an empty row.
/// No text is written so, since text that starts with ' gets another.
inline constexpr std::string_view null_row_mark = "'NULL";

/// Whether the text is written behind a ', which keeps a spreadsheet from running it as a formula.
inline bool needs_guard(std::string_view text) {
  return text.substr(0, 1).find_first_of("=+-@\t\r\n'") == 0;
}

inline std::string_view without_guard(std::string_view cell) {
  return cell.starts_with('\'') && needs_guard(cell.substr(1)) ? cell.substr(1) : cell;
}

/// Whether the text may head a row of totals. It is written in quotes to show that it doesn't.
bool is_totals_label(std::string_view text);

/// Appends a line. NULL is an empty cell, and empty text is "". A row that could pass for several,
/// or for the header, has all its values in quotes. The header itself comes without names.
void append_csv_row(std::string& out, std::span<const FieldView> row, char delimiter);

}  // namespace tuplegrid::cli
