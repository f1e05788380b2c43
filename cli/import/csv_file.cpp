#include <algorithm>
#include <cmath>

#include "cli/csv_dialect.h"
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

std::string_view without_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// The value as the type, if nothing is lost on the way, and NULL otherwise.
ValueView exactly_as(Type type, ValueView value) {
  if (value.type() == type || value.is_null()) return value;
  if (type == Type::timestamp) return Timestamp(value.as<Date>());
  if (type == Type::real) {
    const auto real = static_cast<double>(value.number());
    if (real < 0x1p63 && static_cast<std::int64_t>(real) == value.number()) return real;
  } else if (type == Type::integer) {
    const double real = value.real();
    if (std::abs(real) < 0x1p53 && real == std::trunc(real)) return static_cast<std::int64_t>(real);
  } else if (const auto time = value.as<Timestamp>(); time == floor<std::chrono::days>(time)) {
    return floor<std::chrono::days>(time);
  }
  return {};
}

bool looks_like_totals(std::span<const Cell> cells) {
  const auto label = std::ranges::find_if_not(cells, is_blank);
  if (label == cells.end()) return false;
  std::string_view word = label->text;
  if (word.ends_with(':')) word.remove_suffix(1);
  const auto is_word = [&](std::string_view known) { return same_word(word, known); };
  constexpr std::string_view words[] = {"total", "totals", "grand total", "sum"};
  if (std::ranges::none_of(words, is_word)) return false;
  const std::span rest(label + 1, cells.end());
  return !std::ranges::all_of(rest, is_blank) && std::ranges::all_of(rest, [](const Cell& cell) {
    return is_blank(cell) || cell.text.find_first_of("0123456789") != std::string_view::npos;
  });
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
      columns_[at].reader = reader_for(columns_[at].reading.type);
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
          field++->value = is_null(cell) ? ValueView() : value_of(cell, column, line);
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
    Reader reader = nullptr;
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
    CsvRows rows(source_, layout_.delimiter);
    std::uint64_t totals_line = 0;
    for (auto cells = rows.next(); !cells.empty(); cells = rows.next()) {
      const std::uint64_t line = rows.line();
      if (line <= layout_.header_line || line < options_.first_line.value_or(0)) continue;
      if (line > options_.last_line.value_or(line)) return;
      // In a new space, a row of "" is as empty as a row of bare delimiters.
      if (declared_.empty() && cells.size() > 1 && std::ranges::all_of(cells, is_blank)) continue;
      totals_line = !options_.last_line && looks_like_totals(cells) ? line : 0;
      check_width(cells, line);
      const bool all_null =
          cells[0].text == null_row_mark && std::ranges::all_of(cells.subspan(1), is_blank);
      if (!visit(all_null ? cells.first(0) : cells, line)) return;
    }
    if (totals_line > 0 && !is_exported_form()) {
      fail(
          "line {0} looks like totals. Give --last-line {1} to leave it out, or --last-line {0} "
          "to import it",
          totals_line, totals_line - 1);
    }
  }

  // What `export` wrote must import again, even if its last entry is called Total.
  bool is_exported_form() const {
    return layout_.header_line == 1 && layout_.delimiter != ';' &&
           std::ranges::equal(layout_.headings, declared_, {}, {}, &Field::name);
  }

  void check_width(std::span<const Cell> cells, std::uint64_t line) const {
    const auto extra = cells.subspan(std::min(cells.size(), columns_.size()));
    if (cells.size() >= needed_cells_ && std::ranges::all_of(extra, is_blank)) return;
    fail("line {} has {}, but the {} has {}. {}", line, counted(cells.size(), "cell"),
         layout_.header_line > 0 ? "header" : "first row", needed_cells_,
         extra.empty() ? "If the table ends above it, give --last-line"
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

  static ValueView value_of(const Cell& cell, Column& column, std::uint64_t line) {
    const Type type = column.reading.type;
    const std::string_view text = without_guard(cell.text);
    if (column.reader != nullptr) {
      const std::string_view bare = without_spaces(text);
      const ValueView value = exactly_as(type, column.reader(bare, column.reading.spelling));
      if (!value.is_null() || bare.empty() || means_missing(bare)) return value;
    } else if (type == Type::text) {
      if (is_utf8(text)) return text;
      fail("{} is not UTF-8; give the file's encoding, such as --encoding windows-1252",
           cite(line, column.name, text));
    } else if (auto value = from_text(type, text)) {
      return column.decoded = std::move(*value);
    } else if (text.empty()) {
      return {};
    }
    fail("{} doesn't fit the type {}{}. If it stands for a missing value, give it with --null",
         cite(line, column.name, text), to_string(type), type == Type::blob ? " (base64)" : "");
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
