#include "cli/csv_dialect.h"

#include <algorithm>
#include <cmath>

#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

// Any delimiter is quoted, since a reader has to work out which one the file uses. Unquoted, spaces
// at the ends would be trimmed, and a file's first character could pass for JSON or for a
// byte-order mark.
bool needs_quotes(std::string_view text) {
  const auto is_special = [](char byte) {
    return byte == ',' || byte == ';' || byte == '"' || byte == '\t' || byte == '\r' ||
           byte == '\n';
  };
  return text.empty() || text.front() == ' ' || text.back() == ' ' || text.front() == '{' ||
         text.front() == '[' || text.starts_with("\ufeff") ||
         std::ranges::any_of(text, is_special) || is_totals_label(text);
}

void append_text_cell(std::string& out, std::string_view text, bool always_quoted) {
  const bool quoted = always_quoted || needs_quotes(text);
  if (quoted) out += '"';
  if (needs_guard(text)) out += '\'';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  if (quoted) out += '"';
}

// Between tabs, 1.234 could as well be a thousand and more, which 1.2340 can't.
void append_real_between_tabs(std::string& out, ValueView value) {
  const std::string text = to_text(value);
  const std::size_t point = text.find('.');
  const double size = std::abs(value.real());
  out += text;
  if (size >= 1 && size < 1000 && text.size() - point == 4) out += '0';
}

void append_cell(std::string& out, ValueView value, char delimiter, bool always_quoted) {
  if (value.type() == Type::text) {
    append_text_cell(out, value.bytes(), always_quoted);
  } else if (has_bytes(value.type()) || (value.type() == Type::real && std::isinf(value.real()))) {
    append_text_cell(out, to_text(value), always_quoted);
  } else if (always_quoted && !value.is_null()) {
    out += '"';
    append_cell(out, value, delimiter, false);
    out += '"';
  } else if (value.type() == Type::real && delimiter == '\t') {
    append_real_between_tabs(out, value);
  } else {
    append_text(out, value);
  }
}

void append_cells(std::string& out, std::span<const FieldView> row, char delimiter,
                  bool always_quoted) {
  for (const FieldView& field : row) {
    append_cell(out, field.value, delimiter, always_quoted);
    out += delimiter;
  }
  out.pop_back();
}

bool repeats_its_name(const FieldView& field) {
  return field.value.type() == Type::text && field.value.bytes() == field.name;
}

}  // namespace

bool is_totals_label(std::string_view text) {
  static constexpr std::string_view labels[] = {"total", "totals", "grand total", "sum",
                                                "summe", "gesamt", "totaal",      "totale"};
  if (text.empty() || text[0] <= '9') return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  return std::ranges::any_of(labels,
                             [&](std::string_view label) { return same_word(text, label); });
}

void append_csv_row(std::string& out, std::span<const FieldView> row, char delimiter) {
  if (std::ranges::all_of(row, &ValueView::is_null, &FieldView::value)) out += null_row_mark;
  const std::size_t start = out.size();
  append_cells(out, row, delimiter, std::ranges::all_of(row, repeats_its_name));
  const std::string_view line = std::string_view(out).substr(start);
  if ((line.contains('\n') || line.contains('\r')) &&
      std::ranges::count(line, delimiter) >= std::ssize(row)) {
    out.resize(start);
    append_cells(out, row, delimiter, true);
  }
  out += '\n';
}

}  // namespace tuplegrid::cli
