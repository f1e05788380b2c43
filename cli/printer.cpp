#include "cli/printer.h"

#include <unistd.h>

#include <limits>

#include "cli/csv_dialect.h"
#include "cli/message.h"
#include "cli/terminal.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t bytes_a_write = std::size_t{64} << 10;
constexpr std::size_t rows_a_table_page = 1000;

}  // namespace

Format chosen_format(const Arguments& arguments) {
  return arguments
      .choice<Format>("--format", {{"table", Format::table},
                                   {"jsonl", Format::jsonl},
                                   {"csv", Format::csv},
                                   {"tsv", Format::tsv}})
      .value_or(terminal_size(STDOUT_FILENO) ? Format::table : Format::jsonl);
}

Printer::Printer(Format format, std::vector<Field> fields, std::size_t reserved_width)
    : format_(format), fields_(std::move(fields)), reserved_width_(reserved_width) {
  if (const auto size = terminal_size(STDOUT_FILENO)) terminal_width_ = size->columns;
  if (format_ == Format::table) {
    start_table();
  } else if (format_ != Format::jsonl) {
    for (const Field& field : fields_) row_.push_back({{}, field.name});
    print_row();
  }
}

Printer Printer::for_rows_like(Format format, const Tuple& sample) {
  std::vector<Field> fields;
  for (std::size_t at = 0; at < sample.size(); ++at) {
    fields.push_back({std::string(sample.field(at).name), sample.field(at).value.type()});
  }
  return {format, std::move(fields)};
}

Printer Printer::for_events(Format format, const Definition& definition) {
  std::vector<Field> fields = {{"event", Type::text}};
  if (definition.key.empty()) fields.push_back({"_id", Type::integer});
  fields.insert(fields.end(), definition.fields.begin(), definition.fields.end());
  Printer printer(format, std::move(fields), to_string(EventKind::initial).size());
  printer.shows_id_ = definition.key.empty();
  return printer;
}

void Printer::print(const Tuple& tuple) {
  if (format_ == Format::jsonl) {
    append_json(pending_, tuple);
    pending_ += '\n';
  } else {
    add_to_row(tuple);
    print_row();
  }
  flush_if_full();
}

void Printer::print(const Event& event) {
  if (format_ == Format::jsonl) {
    append_json(pending_, event);
    pending_ += '\n';
  } else {
    row_.push_back({"event", to_string(event.kind)});
    if (shows_id_ && event.tuple().size() > 0) row_.push_back({"_id", event.tuple()["_id"]});
    add_to_row(event.tuple());
    print_row();
  }
  flush_if_full();
}

void Printer::flush() {
  if (table_) table_->render(pending_);
  write_output(pending_);
  bytes_written_ += pending_.size();
  pending_.clear();
}

void Printer::start_table() {
  table_.emplace(fields_, terminal_width_.value_or(std::numeric_limits<std::size_t>::max()),
                 reserved_width_);
}

void Printer::add_to_row(const Tuple& tuple) {
  for (std::size_t at = 0, size = tuple.size(); at < size; ++at) row_.push_back(tuple.field(at));
}

void Printer::print_row() {
  if (row_.size() > fields_.size()) follow_added_fields();
  if (table_) {
    table_->add(row_);
  } else {
    row_.resize(fields_.size());
    std::vector<std::string> escaped(terminal_width_ ? row_.size() : 0);
    for (std::size_t at = 0; at < escaped.size(); ++at) {
      ValueView& value = row_[at].value;
      if (has_bytes(value.type())) value = escaped[at] = printable(to_text(value));
    }
    append_csv_row(pending_, row_, format_ == Format::tsv ? '\t' : ',');
  }
  row_.clear();
}

void Printer::follow_added_fields() {
  flush();
  if (!table_) {
    fail("the field {} was added after the header was written", row_[fields_.size()].name);
  }
  for (const FieldView& added : std::span(row_).subspan(fields_.size())) {
    fields_.push_back({std::string(added.name), Type::text});
  }
  pending_ += '\n';
  start_table();
}

void Printer::flush_if_full() {
  if (table_ ? table_->pending_rows() >= rows_a_table_page : pending_.size() >= bytes_a_write) {
    flush();
  }
}

}  // namespace tuplegrid::cli
