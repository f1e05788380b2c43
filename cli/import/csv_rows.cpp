// libcsv reads the rows that have a quote in them. The rest are cut where they lie, since its
// copying byte by byte would be a quarter of an import's work.

#include "cli/import/csv_rows.h"

#include <algorithm>

#include "cli/flaw.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::cli {
namespace {

constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL | CSV_STRICT_FINI;
constexpr unsigned char strict = lenient | CSV_STRICT;

// Blobs grow by a third in base64, and a spreadsheet has at most 16,384 columns.
constexpr std::size_t longest_row = 2 * default_max_tuple_bytes;
constexpr std::size_t most_cells = std::size_t{1} << 16;

constexpr bool is_padding(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r');
}

}  // namespace

CsvRows::CsvRows(Source& source, char delimiter, bool has_quotes)
    : lines_([&source] { return source.read(); }, longest_row),
      delimiter_(delimiter),
      has_quotes_(has_quotes) {
  csv_init(&parser_, strict);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser_, std::size_t{1} << 20);
  source.rewind();
}

std::span<const Cell> CsvRows::next() {
  for (std::string_view line; !(line = lines_.next_verbatim()).empty();) {
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    first_line_ = lines_.number();
    cells_.clear();
    const std::size_t quote = has_quotes_ ? line.find('"') : std::string_view::npos;
    starts_with_quote_ = quote == line.find_first_not_of(delimiter_);
    if (quote != std::string_view::npos) {
      unquote(line);
    } else {
      split(line);
    }
    if (std::ranges::any_of(cells_, &Cell::is_given)) return cells_;
  }
  return {};
}

bool CsvRows::may_be_several_rows() const {
  return lines_.number() > first_line_ && cells_.size() > 1 &&
         delimiters_a_line_ == cells_.size() - 1;
}

void CsvRows::split(std::string_view line) {
  for (;;) {
    const std::size_t end = line.find(delimiter_);
    std::string_view text = line.substr(0, end);
    while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
    Cell& cell = cells_.emplace_back();
    cell.text = text;
    cell.is_given = !text.empty();
    limit_cells();
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

void CsvRows::unquote(std::string_view line) {
  const auto delimiters = [&] {
    return static_cast<std::size_t>(std::ranges::count(line, delimiter_));
  };
  unquoted_.clear();
  cell_ends_.clear();
  is_open_ = true;
  parse(line);
  if (is_open_) delimiters_a_line_ = delimiters();
  while (is_open_ && !(line = lines_.next_verbatim()).empty()) {
    if (unquoted_.size() + parser_.entry_pos + line.size() > longest_row) {
      refuse("the row is larger than any tuple, as if this quote were never closed");
    }
    if (line != "\n" && line != "\r" && delimiters() != delimiters_a_line_) {
      delimiters_a_line_ = SIZE_MAX;
    }
    parse(line);
  }
  if (is_open_ && csv_fini(&parser_, end_cell, end_row, this) != 0) {
    refuse("this quote is never closed");
  }
  while (line.ends_with(delimiter_) || line.ends_with('\n') || line.ends_with('\r')) {
    line.remove_suffix(1);
  }
  ends_with_quote_ = line.ends_with('"');
  for (std::size_t at = 0, start = 0; at < cells_.size(); start = cell_ends_[at++]) {
    cells_[at].text = std::string_view(unquoted_).substr(start, cell_ends_[at] - start);
  }
}

void CsvRows::parse(std::string_view bytes) {
  // The callbacks can't throw through libcsv, so it gets no more than can be checked afterwards.
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), most_cells);
    const std::size_t parsed = csv_parse(&parser_, bytes.data(), size, end_cell, end_row, this);
    bytes.remove_prefix(parsed);
    limit_cells();
    if (parsed == size) continue;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) {
      refuse(R"(the cell goes on after its closing quote; inside quotes, write " as "")");
    }
    // A quote within an unquoted cell, as in: 3.5" disk. It can only stand for itself.
    csv_set_opts(&parser_, lenient);
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), 1, end_cell, end_row, this));
    csv_set_opts(&parser_, strict);
  }
}

void CsvRows::end_cell(void* text, std::size_t size, void* self) {
  CsvRows& rows = *static_cast<CsvRows*>(self);
  if (size > 0) rows.unquoted_.append(static_cast<const char*>(text), size);
  rows.cell_ends_.push_back(rows.unquoted_.size());
  rows.cells_.emplace_back().is_given = text != nullptr;
}

void CsvRows::end_row(int /*terminator*/, void* self) {
  static_cast<CsvRows*>(self)->is_open_ = false;
}

void CsvRows::limit_cells() const {
  if (cells_.size() <= most_cells) return;
  throw Flaw("line {} has more cells than a space has fields", first_line_);
}

void CsvRows::refuse(std::string_view flaw) const {
  const auto breaks_before = std::ranges::count(unquoted_, '\n');
  throw Flaw("line {}, column {}: {}. If quotes are ordinary text in this file, give --quotes no",
             first_line_ + static_cast<std::uint64_t>(breaks_before), cells_.size() + 1, flaw);
}

}  // namespace tuplegrid::cli
