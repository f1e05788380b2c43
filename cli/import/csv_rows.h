#pragma once

#include <csv.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/source.h"
#include "cli/lines.h"

namespace tuplegrid::cli {

struct Cell {
  /// Without its quotes, or else without the spaces around it.
  std::string_view text;
  /// False for an empty cell without quotes.
  bool is_given = false;
};

/// Cuts a file into rows and cells, from its start. Rows with nothing in them are passed over.
class CsvRows {
 public:
  /// Without `has_quotes`, a quote is a character like any other.
  CsvRows(Source& source, char delimiter, bool has_quotes);
  CsvRows(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  /// The cells last until the next call. Empty at the end. Fails on reaching misplaced quotes.
  std::span<const Cell> next();

  /// Where the last row given starts, from 1.
  std::uint64_t line() const { return first_line_; }

  /// Whether the first cell given in that row is quoted.
  bool starts_with_quote() const { return starts_with_quote_; }

  /// Whether the last one is too. Two stray quotes don't do that to a row of several values.
  bool is_within_quotes() const { return starts_with_quote_ && ends_with_quote_; }

  /// Whether that row has several lines, each with enough delimiters to be a row of its own.
  bool may_be_several_rows() const;

 private:
  void split(std::string_view line);
  void unquote(std::string_view line);
  void parse(std::string_view bytes);
  static void end_cell(void* text, std::size_t size, void* self);
  static void end_row(int terminator, void* self);
  void limit_cells() const;
  [[noreturn]] void refuse(std::string_view flaw) const;

  Lines lines_;
  char delimiter_;
  bool has_quotes_;
  std::vector<Cell> cells_;
  std::uint64_t first_line_ = 0;
  bool starts_with_quote_ = false;
  bool ends_with_quote_ = false;

  // Only for a row with quotes.
  csv_parser parser_{};
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;
  bool is_open_ = false;
  /// What each of the row's lines has, or SIZE_MAX if they differ.
  std::size_t delimiters_a_line_ = 0;
};

}  // namespace tuplegrid::cli
