#include <algorithm>

#include "cli/csv_dialect.h"
#include "cli/flaw.h"
#include "cli/import/csv_rows.h"
#include "cli/import/layout.h"
#include "cli/import/names.h"
#include "cli/import/survey.h"
#include "cli/import/tuple_file.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

bool is_blank(const Cell& cell) { return cell.text.empty(); }

bool looks_like_totals(std::span<const Cell> cells) {
  const auto label = std::ranges::find_if_not(cells, is_blank);
  if (label == cells.end() || !is_totals_label(label->text)) return false;
  const std::span rest(label + 1, cells.end());
  return !std::ranges::all_of(rest, is_blank) && std::ranges::all_of(rest, [](const Cell& cell) {
    return is_blank(cell) || cell.text.find_first_of("0123456789") != std::string_view::npos;
  });
}

bool looks_like_footnote(std::span<const Cell> cells) {
  return std::ranges::all_of(cells.subspan(1), is_blank);
}

class CsvFile : public TupleFile {
 public:
  CsvFile(Source& source, const FileOptions& options, const std::vector<Field>& declared)
      : source_(source),
        options_(options),
        declared_(declared),
        layout_(find_layout(source, options, declared)) {}

  Plan survey(std::uint64_t rows) override {
    name_columns();
    std::vector<ColumnSurvey> surveys;
    for (const Column& column : columns_) {
      surveys.emplace_back(column.name, column.declared, options_, layout_.delimiter);
    }
    std::uint64_t seen = 0;
    for_each_row([&](std::span<const Cell> cells, std::uint64_t line) {
      ++seen;
      for (std::size_t at = 0; at < columns_.size(); ++at) {
        const Cell cell = cell_at(cells, columns_[at]);
        if (is_null(cell) || (seen > rows && !surveys[at].knows_nothing())) continue;
        columns_[at].is_used |= !is_blank(cell);
        surveys[at].observe(without_spaces(without_guard(cell.text)), line);
      }
      return seen < rows || std::ranges::any_of(surveys, &ColumnSurvey::knows_nothing);
    });

    std::set<Style> proven;
    for (const ColumnSurvey& column : surveys)
      proven.insert(column.proven_style().value_or(Style::plain));
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      columns_[at].reading = surveys[at].conclude(proven);
    }
    return plan();
  }

  void read(const Visit& visit) override {
    std::vector<FieldView> tuple;
    for (const Column& column : columns_) {
      if (column.is_used) tuple.push_back({column.name, {}});
    }
    for_each_row([&](std::span<const Cell> cells, std::uint64_t line) {
      FieldView* field = tuple.data();
      for (Column& column : columns_) {
        const Cell cell = cell_at(cells, column);
        if (column.is_used) {
          read_cell(cell, column, line, field++->value);
        } else if (!is_blank(cell)) {
          fail("{} stands under no heading", cite(line, column.name, cell.text));
        }
      }
      visit(tuple, line);
      return true;
    });
  }

 private:
  struct Column {
    std::size_t position;
    std::string name;
    std::optional<Type> declared;
    /// False for a column with neither a heading nor values, as spreadsheets leave them.
    bool is_used;
    Reading reading{};
    /// Holds a BLOB or JSON value while its row is visited.
    Value decoded{};
  };

  void name_columns() {
    columns_.clear();
    needed_cells_ = 0;
    for (const std::string& heading : layout_.headings) {
      const std::size_t position = columns_.size();
      const bool is_named = !heading.empty() || layout_.header_line == 0;
      if (is_named) needed_cells_ = position + 1;
      if (needed_cells_ > max_fields) fail("a space has at most {} fields", max_fields);
      Column column{position, heading.empty() ? fmt::format("column_{}", position + 1) : heading,
                    std::nullopt, is_named};
      if (!declared_.empty()) match_field(column);
      for (const Column& earlier : std::span(columns_).first(std::min(position, needed_cells_))) {
        if (!same_word(earlier.name, column.name)) continue;
        fail("line {}: columns {} and {} are both named {}", layout_.header_line,
             earlier.position + 1, position + 1, quote_name(column.name));
      }
      columns_.push_back(std::move(column));
    }
  }

  void match_field(Column& column) const {
    const Field* field = field_for(column.name, declared_);
    if (layout_.header_line == 0 && column.position < declared_.size()) {
      field = &declared_[column.position];
    }
    if (field != nullptr) {
      column.name = field->name;
      column.declared = field->type;
    } else if (column.is_used) {
      fail("line {}, column {}: {}", std::max<std::uint64_t>(layout_.header_line, 1),
           column.position + 1, no_such_field(column.name, declared_));
    } else {
      column.declared = Type::text;
    }
  }

  Plan plan() const {
    Plan plan;
    if (layout_.skips_title) {
      plan.remarks.push_back(fmt::format(
          "line {} is the header, and what stands above it is left out (see --header-line)",
          layout_.header_line));
    }
    for (const Column& column : columns_) {
      if (column.is_used) plan.fields.push_back({column.name, column.reading.type});
      if (!column.reading.remark.empty()) plan.remarks.push_back(column.reading.remark);
    }
    for (const Field& field : declared_) {
      if (field_for(field.name, plan.fields) != nullptr) continue;
      plan.remarks.push_back(
          fmt::format("the file has no column {}, so that field is NULL", quote_name(field.name)));
    }
    return plan;
  }

  /// Visits the rows of data until `visit` returns false.
  template <class VisitRow>
  void for_each_row(const VisitRow& visit) {
    CsvRows rows(source_, layout_.delimiter, options_.has_quotes.value_or(true));
    std::vector<std::string> header;
    bool is_header_quoted = false;
    std::uint64_t totals_line = 0;
    for (auto cells = rows.next(); !cells.empty(); cells = rows.next()) {
      const std::uint64_t line = rows.line();
      if (line == layout_.header_line) {
        for (const Cell& cell : cells) header.emplace_back(cell.text);
        is_header_quoted = rows.is_within_quotes();
      }
      if (line <= layout_.header_line || line < options_.first_line.value_or(0)) continue;
      if (line > options_.last_line.value_or(line)) return;
      const bool is_marked = rows.is_within_quotes() && is_exported_form();
      if (std::ranges::equal(cells, header, {}, &Cell::text) &&
          skips_header_at(line, is_marked && !is_header_quoted)) {
        continue;
      }
      if (rows.may_be_several_rows() && !is_marked) refuse_doubtful_quotes(cells, line);
      // In a new space, a row of "" is as empty as a row of bare delimiters.
      if (declared_.empty() && cells.size() > 1 && std::ranges::all_of(cells, is_blank)) continue;
      const bool is_totals = !options_.last_line && looks_like_totals(cells) &&
                             !(rows.starts_with_quote() && is_exported_form());
      if (is_totals) {
        totals_line = line;
      } else if (totals_line > 0 && !looks_like_footnote(cells)) {
        totals_line = 0;
      }
      check_width(cells, line);
      const bool all_null =
          cells[0].text == null_row_mark && std::ranges::all_of(cells.subspan(1), is_blank);
      if (!visit(all_null ? cells.first(0) : cells, line)) return;
    }
    if (totals_line > 0) {
      throw Flaw(
          "line {0} looks like totals. Give --last-line {1} to leave it out, or --last-line {0} "
          "to import it",
          totals_line, totals_line - 1);
    }
  }

  // As where files were joined, or a report has pages.
  bool skips_header_at(std::uint64_t line, bool is_marked_as_data) const {
    if (options_.skips_repeated_header) return *options_.skips_repeated_header;
    if (is_marked_as_data) return false;
    throw Flaw(
        "line {} repeats the header. Give --repeated-header skip to leave such lines out, "
        "or --repeated-header keep to import them",
        line);
  }

  // Many programs write TSV with no quoting, and there two stray quotes would swallow rows. So
  // would two ditto marks in any file, each alone in its cell.
  void refuse_doubtful_quotes(std::span<const Cell> cells, std::uint64_t line) const {
    const std::string edges{layout_.delimiter, '\n', '\r'};
    const auto is_between_dittos = [&](const Cell& cell) {
      return cell.text.size() > 1 && edges.contains(cell.text.front()) &&
             edges.contains(cell.text.back());
    };
    if (options_.has_quotes) return;
    if (layout_.delimiter != '\t' && std::ranges::none_of(cells, is_between_dittos)) return;
    throw Flaw(
        "line {}: a quote joins lines that each look like a row. Give --quotes no if they "
        "are rows, or --quotes yes if they are one",
        line);
  }

  // What `export` wrote must import again, whatever its entries look like.
  bool is_exported_form() const {
    return layout_.header_line == 1 && layout_.delimiter != ';' &&
           std::ranges::equal(layout_.headings, declared_, {}, {}, &Field::name);
  }

  void check_width(std::span<const Cell> cells, std::uint64_t line) const {
    const auto extra = cells.subspan(std::min(cells.size(), columns_.size()));
    if (cells.size() >= needed_cells_ && std::ranges::all_of(extra, is_blank)) return;
    throw Flaw("line {} has {}, but the {} has {}. {}", line, counted(cells.size(), "cell"),
               layout_.header_line > 0 ? "header" : "first row", needed_cells_,
               extra.empty()
                   ? "If the table ends above it, give --last-line"
                   : "Text that has the delimiter in it needs quotes; or see --delimiter and "
                     "--header-line");
  }

  static Cell cell_at(std::span<const Cell> cells, const Column& column) {
    return column.position < cells.size() ? cells[column.position] : Cell();
  }

  bool is_null(const Cell& cell) const {
    return !cell.is_given ||
           std::ranges::find(options_.null_words, cell.text) != options_.null_words.end();
  }

  // A returned value would be written in parts and copied whole, which stalls the processor.
  void read_cell(const Cell& cell, Column& column, std::uint64_t line, ValueView& value) const {
    const Type type = column.reading.type;
    const std::string_view text = without_guard(cell.text);
    if (is_null(cell)) {
      value = {};
    } else if (!has_bytes(type)) {
      const ValueView read = column.reading.read(text, line, column.name);
      value = ValueView::of_number(read.type(), read.number());
    } else if (type == Type::text && is_utf8(text)) {
      value = text;
    } else {
      value = column.decoded = decode(text, column, line);
    }
  }

  static Value decode(std::string_view text, const Column& column, std::uint64_t line) {
    const Type type = column.reading.type;
    if (type == Type::text) {
      throw Flaw("{} is not UTF-8; give the file's encoding, such as --encoding windows-1252",
                 cite(line, column.name, text));
    }
    if (auto value = from_text(type, text)) return std::move(*value);
    if (text.empty()) return {};
    throw Flaw("{}", misfit(line, column.name, text, type));
  }

  Source& source_;
  const FileOptions& options_;
  const std::vector<Field>& declared_;
  Layout layout_;
  std::vector<Column> columns_;
  std::size_t needed_cells_ = 0;
};

}  // namespace

std::unique_ptr<TupleFile> open_csv(Source& source, const FileOptions& options,
                                    const std::vector<Field>& declared) {
  return std::make_unique<CsvFile>(source, options, declared);
}

}  // namespace tuplegrid::cli
