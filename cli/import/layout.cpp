// The delimiter is the one under which the first rows agree best on their number of cells. The
// header is the row that names the space's fields, or else the first that spans the table.

#include "cli/import/layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <functional>
#include <map>

#include "cli/csv_dialect.h"
#include "cli/flaw.h"
#include "cli/import/csv_rows.h"
#include "cli/import/names.h"
#include "cli/unicode.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t sampled_rows = 50;
// No name, number or date is as long as this.
constexpr std::size_t sampled_bytes_a_cell = 500;

struct Row {
  std::uint64_t line = 0;
  /// A quoted cell can span lines.
  std::uint64_t last_line = line;
  std::vector<std::string> cells{};

  std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ""));
  }
  /// The number of cells up to the last that is filled.
  std::size_t extent() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }
};

/// The first rows under one delimiter.
struct Sample {
  char delimiter = ',';
  std::vector<Row> rows;
  /// Why there are no more rows, if the quotes didn't suit this delimiter.
  std::exception_ptr flaw;
  /// The commonest number of cells above one, if there is any.
  std::size_t width = 1;
  std::ptrdiff_t agreement = 0;
};

void measure(Sample& sample) {
  std::map<std::size_t, std::ptrdiff_t> counts;
  for (const Row& row : sample.rows) ++counts[row.cells.size()];
  counts.erase(1);
  for (const auto& [width, count] : counts) {
    if (count >= sample.agreement)
      std::tie(sample.width, sample.agreement) = std::pair(width, count);
  }
  if (counts.empty()) return;
  // Above the table may stand anything, but a row of another width within it counts against.
  const auto first =
      std::ranges::find(sample.rows, sample.width, [](const Row& row) { return row.cells.size(); });
  const std::ptrdiff_t others = sample.rows.end() - first - sample.agreement;
  sample.agreement = std::max<std::ptrdiff_t>(1, 2 * sample.agreement - others);
}

Sample take_sample(Source& source, char delimiter, const FileOptions& options) {
  const std::uint64_t first_line = options.header_line.value_or(0);
  Sample sample;
  sample.delimiter = delimiter;
  CsvRows rows(source, delimiter, options.has_quotes.value_or(true));
  try {
    for (auto cells = rows.next(); !cells.empty(); cells = rows.next()) {
      const bool is_excel_hint = rows.line() == 1 && cells.size() <= 2 &&
                                 cells[0].text.starts_with("sep=") && cells[0].text.size() <= 5;
      if (rows.line() < first_line || is_excel_hint) continue;
      Row& row = sample.rows.emplace_back(rows.line());
      for (const Cell& cell : cells) {
        row.last_line += std::ranges::count(cell.text, cell.text.contains('\n') ? '\n' : '\r');
        row.cells.emplace_back(without_guard(cell.text).substr(0, sampled_bytes_a_cell));
      }
      if (sample.rows.size() == sampled_rows) break;
    }
  } catch (const Flaw&) {
    sample.flaw = std::current_exception();
  }
  measure(sample);
  return sample;
}

bool is_value(const std::string& cell) {
  const auto is_read = [&](Reader read, Style style) { return !read(cell, {style}).is_null(); };
  return is_read(read_number, Style::decimal_point) || is_read(read_number, Style::decimal_comma) ||
         is_read(read_time, Style::day_first) || is_read(read_time, Style::month_first) ||
         is_read(read_boolean, Style::plain);
}

// Columns are often headed by years, but seldom by other values, and seldom the first.
bool looks_like_data(const Row& row) {
  const auto is_year = [](const std::string& cell) {
    return cell.size() == 4 && (cell.starts_with("19") || cell.starts_with("20"));
  };
  const auto years = std::ranges::count_if(row.cells, is_year);
  return is_value(row.cells[0]) || std::ranges::any_of(row.cells, [&](const std::string& cell) {
           return is_value(cell) && !(is_year(cell) && years > 1);
         });
}

bool has_values(const Row& row) { return std::ranges::any_of(row.cells, is_value); }

bool follows_gap(const Row& above, const Row& row) { return above.last_line + 1 < row.line; }

[[noreturn]] void refuse_either_header(const Row& one, const Row& other) {
  fail("line {} may be the header, and so may line {}. Give its line with --header-line", one.line,
       other.line);
}

const Row& guess_header(const Sample& sample) {
  const std::vector<Row>& rows = sample.rows;
  std::size_t extent = 0;
  std::size_t filled = 0;
  for (const Row& row : rows) {
    if (row.cells.size() != sample.width) continue;
    extent = std::max(extent, row.extent());
    filled = std::max(filled, row.filled());
  }
  const auto spans_table = [&](const Row& row) {
    // A data frame's index has no heading. "Exported by:" is not one.
    return row.extent() >= extent && row.filled() + (row.cells[0].empty() ? 1 : 0) >= filled &&
           !(extent > 0 && row.cells[0].ends_with(':') && !row.cells[extent - 1].ends_with(':'));
  };
  const auto found = std::ranges::find_if(rows, spans_table);
  const Row& first = rows[0];
  const bool is_wide = first.cells.size() >= extent && 2 * first.filled() > filled;
  if (found != rows.end() && found != rows.begin() && !looks_like_data(*found)) {
    const auto is_slight = [&](const Row& row) { return 2 * row.filled() <= filled; };
    const bool set_apart = follows_gap(found[-1], *found);
    const bool heads_values = found + 1 != rows.end() && has_values(found[1]);
    const bool under_title = std::all_of(rows.begin(), found, is_slight);
    if (set_apart && is_wide && !heads_values && !first.cells[0].ends_with(':')) {
      refuse_either_header(first, *found);
    }
    if (set_apart || (under_title && (heads_values || filled > 2))) return *found;
  }
  if (found != rows.begin() && found != rows.end() && !is_wide) {
    fail(
        "line {} has {} and line {} has {}, so it is unclear which is the header. Give its line "
        "with --header-line, and check --delimiter",
        first.line, counted(first.filled(), "cell"), found->line, found->filled());
  }
  if (looks_like_data(first)) {
    const auto value = std::ranges::find_if(first.cells, is_value);
    fail(
        "line {0}, column {1}: {2} looks like a value, not a name. If this line is the header, "
        "give --header-line {0}; if there is none, --header-line 0",
        first.line, value - first.cells.begin() + 1, excerpt(*value));
  }
  return first;
}

bool starts_small(const Row& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return !cell.empty() && absl::ascii_islower(cell[0]);
  });
}

// A title can be as wide as the table. Then an empty row is all that shows where it ends, and among
// the first few rows that looks just like an empty row within the table.
void refuse_wide_title(const Sample& sample, const Row& header, const FileOptions& options) {
  constexpr std::size_t most_title_rows = 10;
  constexpr std::size_t most_title_cells = 3;
  const std::span rows(sample.rows);
  if (options.first_line || &header != rows.data()) return;
  const bool is_double_spaced =
      std::ranges::adjacent_find(rows, std::not_fn(follows_gap)) == rows.end();
  const bool stands_out =
      starts_small(header) && std::ranges::none_of(rows.subspan(1), starts_small);
  const bool may_be_title = sample.width <= most_title_cells && !stands_out;
  for (std::size_t at = 1; at + 1 < rows.size(); ++at) {
    const Row& rival = rows[at];
    if (!follows_gap(rows[at - 1], rival) || rival.filled() < sample.width || has_values(rival))
      continue;
    const bool is_early = at <= most_title_rows && !is_double_spaced;
    const bool heads_values =
        std::ranges::none_of(rows.first(at), has_values) &&
        std::ranges::any_of(rows.subspan(at + 1, is_early ? std::dynamic_extent : 1), has_values);
    if (heads_values || (is_early && (at == 1 || may_be_title)))
      refuse_either_header(header, rival);
  }
}

// A row of units, or the real header under a row of group names, has no values in it, and words
// where the rows below have values.
void refuse_second_header(const Sample& sample, const Row& header, const FileOptions& options) {
  const std::span rows(&header + 1, sample.rows.data() + sample.rows.size());
  if (options.first_line || options.all_text || sample.width == 1 || rows.size() < 3) return;
  const Row& next = rows[0];
  if (has_values(next)) return;
  const auto is_missing = [&](const std::string& cell) {
    return cell.empty() || means_missing(cell) || std::ranges::contains(options.null_words, cell);
  };
  for (std::size_t at = 0; at < next.cells.size(); ++at) {
    const std::string& cell = next.cells[at];
    const auto has_value = [&](const Row& row) {
      return at < row.cells.size() && is_value(row.cells[at]);
    };
    const auto has_word = [&](const Row& row) {
      return at < row.cells.size() && !is_missing(row.cells[at]) && !has_value(row);
    };
    if (is_missing(cell) || absl::ascii_isdigit(cell.back()) ||
        std::ranges::count_if(rows, has_value) < 2 ||
        std::ranges::any_of(rows.subspan(1), has_word)) {
      continue;
    }
    fail(
        "line {0}, column {1}: {2} looks like part of the header. Give --header-line {0} if this "
        "line has the names, --first-line {3} to leave it out, or --first-line {0} to import it",
        next.line, at + 1, excerpt(cell), rows[1].line);
  }
}

std::string to_heading(const std::string& cell) {
  std::string heading = absl::StrReplaceAll(cell, {{"\u00a0", " "}, {"\n", " "}, {"\t", " "}});
  absl::RemoveExtraAsciiWhitespace(&heading);
  return heading;
}

bool names_only_fields(const Row& row, const std::vector<Field>& declared) {
  return std::ranges::all_of(row.cells, [&](const std::string& cell) {
    return cell.empty() || field_for(cell, declared) != nullptr;
  });
}

Layout layout_of(const Sample& sample, const Row& header, const std::vector<Field>& declared) {
  Layout layout{sample.delimiter, header.line, &header != sample.rows.data(), {}};
  for (const std::string& cell : header.cells) {
    if (!is_utf8(cell) || cell.contains('\0')) {
      fail(
          "line {}, column {}: {} is not UTF-8 text; give the file's encoding, such as "
          "--encoding windows-1252",
          header.line, layout.headings.size() + 1, excerpt(cell));
    }
    layout.headings.push_back(field_for(cell, declared) != nullptr ? cell : to_heading(cell));
  }
  return layout;
}

// Within a table, a row that names fields is only data that happens to.
bool may_head_table(const Sample& sample, const Row& row) {
  const std::span above(sample.rows.data(), &row);
  return above.empty() || follows_gap(above.back(), row) ||
         std::ranges::all_of(above, [&](const Row& other) {
           return other.filled() < row.filled() || other.cells[0].ends_with(':');
         });
}

// A lone column whose cells all have the same number of bars is likelier to be several.
void refuse_bars(const Sample& sample) {
  const auto bars = [](const Row& row) { return std::ranges::count(row.cells[0], '|'); };
  const auto like_last = [&](const Row& row) { return bars(row) == bars(sample.rows.back()); };
  const auto first = std::ranges::find_if(sample.rows, like_last);
  if (sample.width > 1 || bars(*first) == 0 || sample.rows.end() - first < 2 ||
      !std::all_of(first, sample.rows.end(), like_last)) {
    return;
  }
  fail(
      "line {}, column 1: {} may be several cells. If so, give --delimiter '|'; if not, "
      "--delimiter ,",
      first->line, excerpt(first->cells[0]));
}

std::optional<Layout> find_by_names(const std::vector<Sample>& samples,
                                    const std::vector<Field>& declared) {
  std::optional<Layout> best;
  std::size_t most = 0;
  for (const Sample& sample : samples) {
    for (const Row& row : sample.rows) {
      // Further down, a lone word that happens to name a field is likelier to be a value.
      const std::size_t least = std::max<std::size_t>(most, &row == sample.rows.data() ? 0 : 1);
      if (row.filled() <= least || !names_only_fields(row, declared) ||
          !may_head_table(sample, row)) {
        continue;
      }
      most = row.filled();
      best = layout_of(sample, row, declared);
    }
  }
  return best;
}

}  // namespace

Layout find_layout(Source& source, const FileOptions& options, const std::vector<Field>& declared) {
  const std::uint64_t header_line = options.header_line.value_or(0);
  std::vector<Sample> samples;
  for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t") {
    samples.push_back(take_sample(source, delimiter, options));
  }
  if (!options.header_line) {
    if (auto layout = find_by_names(samples, declared)) return std::move(*layout);
  }
  // A tie goes to the rarer character: commas also turn up in text and in numbers.
  const Sample* best = samples.data();
  for (const Sample& sample : samples) {
    if (sample.agreement == 0 || (header_line > 0 && sample.rows[0].cells.size() == 1)) continue;
    if (sample.agreement >= best->agreement) best = &sample;
  }
  if (best->rows.empty() && best->flaw) std::rethrow_exception(best->flaw);
  if (!best->rows.empty() && !options.delimiter) refuse_bars(*best);
  if (header_line > 0) {
    if (best->rows.empty() || best->rows[0].line != header_line) {
      fail("--header-line {}: no row starts on that line", header_line);
    }
    return layout_of(*best, best->rows[0], declared);
  }

  if (best->rows.empty()) fail("the file is empty");
  if (options.header_line) {
    return {best->delimiter, 0, false, std::vector<std::string>(best->rows[0].cells.size())};
  }
  const Row& header = guess_header(*best);
  refuse_wide_title(*best, header, options);
  refuse_second_header(*best, header, options);
  return layout_of(*best, header, declared);
}

}  // namespace tuplegrid::cli
