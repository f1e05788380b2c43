#include "cli/import/csv_rows.h"

#include <algorithm>
#include <cstring>

#include "tuplegrid/definition.h"

namespace tuplegrid::cli {
namespace {

constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL | CSV_STRICT_FINI;
constexpr unsigned char strict = lenient | CSV_STRICT;

// Blobs grow by a third in base64, and a spreadsheet has at most 16,384 columns.
constexpr std::size_t longest_row = 2 * default_max_tuple_bytes;
constexpr std::size_t most_cells = std::size_t{1} << 16;

std::uint64_t line_breaks_in(std::string_view text) {
  std::uint64_t breaks = 0;
  for (char before = 0; const char byte : text) {
    breaks += byte == '\r' || (byte == '\n' && before != '\r') ? 1 : 0;
    before = byte;
  }
  return breaks;
}

}  // namespace

CsvRows::CsvRows(Source& source, char delimiter) : source_(source) {
  csv_init(&parser_, strict);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser_, std::size_t{1} << 20);
  source_.rewind();
}

std::span<const Cell> CsvRows::next() {
  while (given_ == rows_.size()) {
    // A flaw waits until the rows before it are given, since the caller may stop short of it.
    if (!flaw_.empty())
      fail("line {}, column {}: {}", line_, cells_.size() - open_.first_cell + 1, flaw_);
    if (ended_) return {};
    parse_more();
  }
  const Row& row = rows_[given_++];
  return {cells_.data() + row.first_cell, cells_.data() + row.end_cell};
}

void CsvRows::end_cell(void* text, std::size_t size, void* self) {
  CsvRows& rows = *static_cast<CsvRows*>(self);
  char* const copy = rows.text_.data() + rows.text_size_;
  if (size > 0) std::memcpy(copy, text, size);
  rows.text_size_ += size;
  Cell& cell = rows.cells_.emplace_back();
  cell.text = {copy, size};
  cell.is_given = text != nullptr;
  if (rows.may_meet_quotes_) rows.line_ += line_breaks_in(cell.text);
}

void CsvRows::end_row(int terminator, void* self) {
  CsvRows& rows = *static_cast<CsvRows*>(self);
  const auto cells = std::span(rows.cells_).subspan(rows.open_.first_cell);
  const bool completes_crlf = terminator == '\n' && rows.after_return_ && cells.empty();
  rows.after_return_ = terminator == '\r';
  if (!completes_crlf) ++rows.line_;
  if (std::ranges::any_of(cells, &Cell::is_given)) {
    rows.open_.end_cell = rows.cells_.size();
    rows.rows_.push_back(rows.open_);
  }
  rows.open_ = {rows.cells_.size(), 0, rows.line_};
}

void CsvRows::parse_more() {
  rows_.clear();
  given_ = 0;
  const std::string_view bytes = source_.read();
  make_room(parser_.entry_pos + bytes.size());
  may_meet_quotes_ = parser_.quoted != 0 || bytes.find('"') != std::string_view::npos;
  if (bytes.empty()) {
    ended_ = true;
    if (csv_fini(&parser_, end_cell, end_row, this) != 0) flaw_ = "this quote is never closed";
  } else if (text_size_ + parser_.entry_pos > longest_row || cells_.size() > most_cells) {
    flaw_ = "the row is larger than any tuple; is a quote not closed?";
  } else {
    parse(bytes);
  }
}

void CsvRows::parse(std::string_view bytes) {
  for (;;) {
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), bytes.size(), end_cell, end_row, this));
    if (bytes.empty()) return;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) {
      flaw_ = R"(the cell goes on after its closing quote; inside quotes, write " as "")";
      return;
    }
    // A quote within an unquoted cell, as in: 3.5" disk. It can only stand for itself.
    csv_set_opts(&parser_, lenient);
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), 1, end_cell, end_row, this));
    csv_set_opts(&parser_, strict);
  }
}

// Drops the rows that were given, and sees to it that the text won't move while cells are added.
void CsvRows::make_room(std::size_t bytes) {
  cells_.erase(cells_.begin(), cells_.begin() + static_cast<std::ptrdiff_t>(open_.first_cell));
  open_.first_cell = 0;
  const std::size_t dropped =
      cells_.empty() ? text_size_ : static_cast<std::size_t>(cells_[0].text.data() - text_.data());
  text_size_ -= dropped;
  if (dropped > 0) std::memmove(text_.data(), text_.data() + dropped, text_size_);
  text_.resize(std::max(text_.size(), text_size_ + bytes + 1));
  for (const char* start = text_.data(); Cell & cell : cells_) {
    cell.text = {start, cell.text.size()};
    start += cell.text.size();
  }
}

}  // namespace tuplegrid::cli
