#include "cli/table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_text = 7;
// One huge value would otherwise pad every other row to its size.
constexpr std::size_t widest_text = 200;

std::size_t usual_width(Type type) {
  switch (type) {
    case Type::boolean:
      return 5;
    case Type::date:
      return 10;
    case Type::timestamp:
      return 20;
    default:
      return 1;
  }
}

// Takes what fits on one line from the front of the text, up to a space if there is one.
std::string_view take_line(std::string_view& text, std::size_t width) {
  std::string_view line = leading_columns(text, width);
  if (line.size() < text.size()) {
    const std::size_t space = text.substr(0, line.size() + 1).rfind(' ');
    if (space != std::string_view::npos && space > 0) {
      line = text.substr(0, space);
      text.remove_prefix(1);
    }
  }
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

Table::Table(const std::vector<Field>& fields, std::size_t line_width, std::size_t reserved_width)
    : line_width_(line_width) {
  for (const Field& field : fields) {
    const std::size_t name_width = display_width(names_.emplace_back(printable(field.name)));
    columns_.push_back(
        {field.type, std::max({name_width, usual_width(field.type), reserved_width})});
  }
}

void Table::add(std::span<const FieldView> row) {
  Cells& cells = rows_.emplace_back(columns_.size());
  for (std::size_t at = 0; at < row.size(); ++at) {
    cells[at] = row[at].value.is_null() ? "NULL" : printable(to_text(row[at].value));
    columns_[at].widest = std::max(columns_[at].widest, display_width(cells[at]));
  }
}

void Table::render(std::string& out) {
  const std::vector<std::size_t> before = std::exchange(widths_, fitting_widths());
  if (widths_ != before && !widths_.empty()) {
    if (!before.empty()) out += '\n';
    append_row(out, names_);
    Cells rules;
    for (const std::size_t width : widths_) rules.push_back(fmt::format("{:─<{}}", "", width));
    append_row(out, rules);
  }
  for (const Cells& cells : rows_) {
    widths_.empty() ? append_block(out, cells) : append_row(out, cells);
  }
  rows_.clear();
}

// Narrows the widest text columns until a line fits. Empty if it never does.
std::vector<std::size_t> Table::fitting_widths() const {
  std::vector<std::size_t> widths(columns_.size());
  for (std::size_t limit = widest_text; limit >= narrowest_text; --limit) {
    std::ranges::transform(columns_, widths.begin(), [&](const Column& column) {
      return has_bytes(column.type) ? std::min(column.widest, limit) : column.widest;
    });
    const std::size_t gaps = gap * (widths.size() - 1);
    if (std::accumulate(widths.begin(), widths.end(), gaps) <= line_width_) return widths;
  }
  return {};
}

void Table::append_row(std::string& out, const Cells& cells) const {
  std::vector<std::string_view> rest(cells.begin(), cells.end());
  do {
    std::size_t blanks = 0;
    for (std::size_t at = 0; at < rest.size(); ++at) {
      const std::string_view line = take_line(rest[at], widths_[at]);
      const std::size_t padding = widths_[at] - display_width(line);
      const bool is_number = columns_[at].type == Type::integer || columns_[at].type == Type::real;
      blanks += is_number ? padding : 0;
      if (!line.empty()) out.append(std::exchange(blanks, 0), ' ').append(line);
      blanks += (is_number ? 0 : padding) + gap;
    }
    out += '\n';
  } while (!std::ranges::all_of(rest, &std::string_view::empty));
}

void Table::append_block(std::string& out, const Cells& cells) const {
  const std::size_t width = display_width(std::ranges::max(names_, {}, display_width));
  for (std::size_t at = 0; at < cells.size(); ++at) {
    out.append(names_[at]).append(width - display_width(names_[at]) + gap, ' ');
    out.append(cells[at]) += '\n';
  }
  out += '\n';
}

}  // namespace tuplegrid::cli
