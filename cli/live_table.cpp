#include "cli/live_table.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "cli/message.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::chrono::seconds highlight_time(1);
constexpr std::size_t column_gap = 2;
constexpr std::size_t narrowest_column = 8;
// The title, the state, the header, and the line that the cursor rests on.
constexpr std::size_t other_lines = 4;

using Cells = std::vector<std::string>;

bool is_less(ValueView left, ValueView right) {
  if (has_bytes(left.type())) return left.bytes() < right.bytes();
  return left.type() == Type::real ? left.real() < right.real() : left.number() < right.number();
}

std::string to_cell(ValueView value, std::size_t columns) {
  // No more of a long text is looked at than could be shown.
  return value.is_null() ? "NULL" : printable(to_text(value).substr(0, 8 * columns));
}

/// Narrows the widest text columns until a line fits, or they are too narrow to be of use.
std::vector<std::size_t> fitting_widths(const std::vector<Field>& fields,
                                        const std::vector<Cells>& lines, std::size_t columns) {
  std::vector<std::size_t> widths(fields.size());
  for (const Cells& cells : lines) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      widths[at] = std::max(widths[at], display_width(cells[at]));
    }
  }
  for (std::size_t limit = columns; limit >= narrowest_column; --limit) {
    if (std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1)) < columns)
      break;
    for (std::size_t at = 0; at < widths.size(); ++at) {
      if (has_bytes(fields[at].type)) widths[at] = std::min(widths[at], limit);
    }
  }
  return widths;
}

/// Columns that don't fit whole are left out, since part of a number would be another number.
std::string lay_out(const Cells& cells, const std::vector<Field>& fields,
                    const std::vector<std::size_t>& widths, std::size_t columns) {
  std::string line;
  for (std::size_t at = 0, used = 0; at < cells.size(); used += widths[at++] + column_gap) {
    if (used + widths[at] >= columns) return line + "…";
    std::string cell = cells[at];
    if (display_width(cell) > widths[at]) {
      cell = fmt::format("{}…", leading_columns(cell, widths[at] - 1));
    }
    const std::string padding(widths[at] - std::min(widths[at], display_width(cell)), ' ');
    const bool is_number = fields[at].type == Type::integer || fields[at].type == Type::real;
    line.append(is_number ? padding + cell : cell + padding).append(column_gap, ' ');
  }
  return line;
}

}  // namespace

LiveTable::LiveTable(const Definition& definition, std::string_view filter)
    : title_(printable(
          fmt::format("{}{}{}", definition.name, filter.empty() ? "" : " where ", filter))),
      fields_(definition.fields),
      is_bag_(definition.key.empty()) {
  if (is_bag_) fields_.insert(fields_.begin(), {"_id", Type::integer});
}

void LiveTable::apply(const Event& event, Clock::time_point now) {
  if (event.kind == EventKind::synced) {
    state_ = "live";
  } else if (event.kind == EventKind::stale) {
    state_ = "stale: the server is away";
  } else if (event.kind == EventKind::reset) {
    state_ = "loading";
    rows_.clear();
    by_key_.clear();
  } else {
    std::string key = to_json(event.key());
    if (const auto former = by_key_.extract(key)) rows_.erase(former.mapped());
    using enum EventKind;
    if (event.kind != initial && event.kind != seed && event.kind != put) return;
    rows_.push_front({event.entry, event.kind == EventKind::put ? now : Clock::time_point()});
    by_key_.emplace(std::move(key), rows_.begin());
    for (std::size_t at = fields_.size() - (is_bag_ ? 1 : 0); at < event.tuple().size(); ++at) {
      fields_.push_back({std::string(event.tuple().field(at).name), Type::text});
    }
  }
}

std::vector<const LiveTable::Row*> LiveTable::shown_rows(std::size_t most) const {
  std::vector<const Row*> shown;
  for (const Row& row : rows_ | std::views::take(most)) shown.push_back(&row);
  std::ranges::sort(shown, [](const Row* left, const Row* right) {
    return std::ranges::lexicographical_compare(left->entry.key(), right->entry.key(), is_less);
  });
  return shown;
}

std::string LiveTable::draw(TerminalSize size, Clock::time_point now) const {
  const std::vector<const Row*> shown = shown_rows(std::max(size.rows, other_lines) - other_lines);
  std::vector<Cells> lines(1 + shown.size());
  for (const Field& field : fields_) {
    lines[0].push_back(printable(field.name));
    for (std::size_t at = 0; at < shown.size(); ++at) {
      const Tuple& tuple = shown[at]->entry.tuple();
      const ValueView value = tuple.contains(field.name) ? tuple[field.name] : ValueView();
      lines[1 + at].push_back(to_cell(value, size.columns));
    }
  }
  const std::vector<std::size_t> widths = fitting_widths(fields_, lines, size.columns);
  const auto line = [&](std::size_t at) {
    return lay_out(lines[at], fields_, widths, size.columns);
  };

  Screen screen(size);
  screen.heading(title_);
  const std::string part =
      shown.size() < rows_.size() ? fmt::format(", the {} latest shown", shown.size()) : "";
  screen.line(fmt::format("{}{} · {}", counted(rows_.size(), "row"), part, state_),
              state_.starts_with("stale") ? "1;31" : "2");
  screen.line(line(0), "4");
  for (std::size_t at = 0; at < shown.size(); ++at) {
    screen.line(line(1 + at), now - shown[at]->changed < highlight_time ? "1;32" : "");
  }
  return screen.picture();
}

}  // namespace tuplegrid::cli
