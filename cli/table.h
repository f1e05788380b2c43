#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tuplegrid/definition.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::cli {

/// Lays rows out in columns, for people. Nothing is cut off: text wraps within its column, and
/// where even that is too wide, each row becomes a block with a line for each field.
class Table {
 public:
  /// `reserved_width` is the least for a column, so that rows yet to come are likely to fit.
  Table(const std::vector<Field>& fields, std::size_t line_width, std::size_t reserved_width = 0);

  /// A row that has too few values ends in blanks.
  void add(std::span<const FieldView> row);
  std::size_t pending_rows() const { return rows_.size(); }

  /// Appends the rows added since the last call, under a heading if the columns have changed.
  void render(std::string& out);

 private:
  struct Column {
    Type type;
    std::size_t widest;
  };
  using Cells = std::vector<std::string>;

  std::vector<std::size_t> fitting_widths() const;
  void append_row(std::string& out, const Cells& cells) const;
  void append_block(std::string& out, const Cells& cells) const;

  std::size_t line_width_;
  std::vector<Column> columns_;
  Cells names_;
  std::vector<Cells> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace tuplegrid::cli
