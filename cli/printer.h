#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/table.h"

namespace tuplegrid::cli {

enum class Format { table, jsonl, csv, tsv };

inline constexpr Parameter format_parameter{
    "--format FORMAT", "table, jsonl, csv or tsv (default: table on a terminal, else jsonl)"};

Format chosen_format(const Arguments& arguments);

/// Writes rows to standard output, many at a time. Call `flush` before waiting for more, and last.
class Printer {
 public:
  /// For tuples with these fields.
  Printer(Format format, std::vector<Field> fields) : Printer(format, std::move(fields), 0) {}
  /// For tuples with the fields that this one has.
  static Printer for_rows_like(Format format, const Tuple& sample);
  /// For the events of this space.
  static Printer for_events(Format format, const Definition& definition);

  void print(const Tuple& tuple);
  void print(const Event& event);
  void flush();

  std::uint64_t bytes_written() const { return bytes_written_; }

 private:
  Printer(Format format, std::vector<Field> fields, std::size_t reserved_width);

  void start_table();
  void add_to_row(const Tuple& tuple);
  void print_row();
  void follow_added_fields();
  void flush_if_full();

  Format format_;
  std::vector<Field> fields_;
  std::size_t reserved_width_;
  std::optional<std::size_t> terminal_width_;
  bool shows_id_ = false;
  std::optional<Table> table_;
  std::vector<FieldView> row_;
  std::string pending_;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace tuplegrid::cli
