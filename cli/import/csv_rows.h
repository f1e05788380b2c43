#pragma once

#include <csv.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/source.h"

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
  CsvRows(Source& source, char delimiter);
  CsvRows(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  /// The cells last until the next call. Empty at the end. Fails on reaching misplaced quotes.
  std::span<const Cell> next();

  /// Where the last row given starts, from 1.
  std::uint64_t line() const { return rows_[given_ - 1].line; }

 private:
  struct Row {
    std::size_t first_cell;
    std::size_t end_cell;
    std::uint64_t line;
  };

  static void end_cell(void* text, std::size_t size, void* self);
  static void end_row(int terminator, void* self);
  void parse_more();
  void parse(std::string_view bytes);
  void make_room(std::size_t bytes);

  Source& source_;
  csv_parser parser_{};
  /// What the cells point into.
  std::vector<char> text_;
  std::size_t text_size_ = 0;
  std::vector<Cell> cells_;
  std::vector<Row> rows_;
  std::size_t given_ = 0;
  /// The row that is being parsed.
  Row open_{0, 0, 1};
  std::uint64_t line_ = 1;
  bool may_meet_quotes_ = false;
  bool after_return_ = false;
  bool ended_ = false;
  std::string flaw_;
};

}  // namespace tuplegrid::cli
