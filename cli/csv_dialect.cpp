#include "cli/csv_dialect.h"

#include <algorithm>
#include <cmath>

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
         text.front() == '[' || text.starts_with("\ufeff") || std::ranges::any_of(text, is_special);
}

void append_text_cell(std::string& out, std::string_view text) {
  const bool quoted = needs_quotes(text);
  if (quoted) out += '"';
  if (needs_guard(text)) out += '\'';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  if (quoted) out += '"';
}

void append_cell(std::string& out, ValueView value) {
  if (value.type() == Type::text) {
    append_text_cell(out, value.bytes());
  } else if (has_bytes(value.type()) || (value.type() == Type::real && std::isinf(value.real()))) {
    append_text_cell(out, to_text(value));
  } else {
    append_text(out, value);
  }
}

}  // namespace

void append_csv_row(std::string& out, std::span<const FieldView> row, char delimiter) {
  if (std::ranges::all_of(row, &ValueView::is_null, &FieldView::value)) out += null_row_mark;
  for (const FieldView& field : row) {
    append_cell(out, field.value);
    out += delimiter;
  }
  out.back() = '\n';
}

}  // namespace tuplegrid::cli
