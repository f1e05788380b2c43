#include "tuplegrid/patterns/shared_data.h"

#include <fmt/format.h>

#include "patterns/layout.h"

namespace tuplegrid::patterns {
namespace {

constexpr std::size_t cells_a_batch = 4096;
const std::string struct_key = "_struct";

Definition struct_definition(std::string_view name, const Tuple& initial,
                             const PatternOptions& options) {
  std::vector<Field> fields;
  for (std::size_t at = 0; at < initial.size(); ++at) {
    const FieldView field = initial.field(at);
    fields.push_back({std::string(field.name), field.value.type()});
  }
  fields.push_back({struct_key, Type::integer, true});
  return define("struct", name, std::move(fields), {struct_key},
                {.is_volatile = options.is_volatile});
}

Tuple with_struct_key(Tuple fields) { return std::move(fields.set(struct_key, 0)); }

Value revise_value(const Space& space, const FieldView& key, const Revision& revise) {
  while (true) {
    const std::optional<Entry> seen = space.get(key.value);
    Value value = revise(any_value_in(seen).value_or(Value()));
    if (put_over(space, seen, {key, as_any_value(value)})) return value;
  }
}

Definition matrix_definition(std::string_view kind, std::string_view name, std::int64_t rows,
                             std::int64_t columns, const PatternOptions& options) {
  const std::string size = fmt::format("{} by {}", rows, columns);
  if (rows < 1 || columns < 1 || rows > INT64_MAX / columns) {
    throw Error(ErrorCode::invalid_argument, fmt::format("no {} can be {}", kind, size));
  }
  return define(kind, name, and_any_value({{"cell", Type::integer, true}}), {"cell"},
                {.is_volatile = options.is_volatile, .labels = {{"size", size}}});
}

}  // namespace

SharedStruct::SharedStruct(const Grid& grid, std::string_view name, TupleView initial,
                           const PatternOptions& options)
    : initial_(initial), space_(grid.create(struct_definition(name, initial_, options))) {
  space_.put_if_absent(with_struct_key(initial_));
}

// A volatile struct has no entry after a restart.
Tuple SharedStruct::get() const {
  const std::optional<Entry> entry = space_.get(0);
  return entry ? without_field(entry->tuple(), struct_key) : initial_;
}

Tuple SharedStruct::update(const std::function<void(Tuple&)>& change) const {
  while (true) {
    const std::optional<Entry> seen = space_.get(0);
    Tuple fields = seen ? without_field(seen->tuple(), struct_key) : initial_;
    change(fields);
    if (put_over(space_, seen, with_struct_key(fields))) return fields;
  }
}

SharedHash::SharedHash(const Grid& grid, std::string_view name, const PatternOptions& options)
    : space_(grid.create(define("hash", name, and_any_value({{"key", Type::text, true}}), {"key"},
                                {.is_volatile = options.is_volatile}))) {}

std::optional<Value> SharedHash::get(std::string_view key, Duration timeout) const {
  return any_value_in(space_.get(key, timeout));
}

void SharedHash::set(std::string_view key, ValueView value) const {
  space_.put({{"key", key}, as_any_value(value)});
}

std::optional<Value> SharedHash::remove(std::string_view key) const {
  return any_value_in(space_.take(key));
}

Value SharedHash::update(std::string_view key, const Revision& revise) const {
  return revise_value(space_, {"key", key}, revise);
}

std::map<std::string, Value> SharedHash::all() const {
  std::map<std::string, Value> values;
  for (const Entry& entry : space_.query()) {
    values.emplace(entry.tuple().get<std::string>("key"), any_value_in(entry.tuple()));
  }
  return values;
}

SharedMatrix::SharedMatrix(const Grid& grid, std::string_view name, std::int64_t rows,
                           std::int64_t columns, const PatternOptions& options)
    : SharedMatrix(grid, "matrix", name, rows, columns, options) {}

SharedMatrix::SharedMatrix(const Grid& grid, std::string_view kind, std::string_view name,
                           std::int64_t rows, std::int64_t columns, const PatternOptions& options)
    : rows_(rows),
      columns_(columns),
      space_(grid.create(matrix_definition(kind, name, rows, columns, options))) {}

std::int64_t SharedMatrix::cell(std::int64_t row, std::int64_t column) const {
  if (row >= 0 && row < rows_ && column >= 0 && column < columns_) return row * columns_ + column;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} is {} by {}, and has no cell ({}, {})", space_.name(), rows_,
                          columns_, row, column));
}

std::optional<Value> SharedMatrix::get(std::int64_t row, std::int64_t column,
                                       Duration timeout) const {
  return any_value_in(space_.get(cell(row, column), timeout));
}

void SharedMatrix::set(std::int64_t row, std::int64_t column, ValueView value) const {
  space_.put({{"cell", cell(row, column)}, as_any_value(value)});
}

Value SharedMatrix::update(std::int64_t row, std::int64_t column, const Revision& revise) const {
  return revise_value(space_, {"cell", cell(row, column)}, revise);
}

Values SharedMatrix::cells(std::int64_t first, std::int64_t count, std::int64_t stride) const {
  Values values;
  Batch batch = space_.batch();
  for (std::int64_t at = 0; at < count; ++at) {
    batch.get(first + at * stride);
    if (batch.size() < cells_a_batch && at + 1 < count) continue;
    for (const Result& result : run_all(batch)) {
      values.push_back(any_value_in(result.entry).value_or(Value()));
    }
  }
  return values;
}

Values SharedMatrix::row(std::int64_t row) const { return cells(cell(row, 0), columns_, 1); }

Values SharedMatrix::column(std::int64_t column) const {
  return cells(cell(0, column), rows_, columns_);
}

void SharedMatrix::set_row(std::int64_t row, const Values& values) const {
  if (std::ssize(values) != columns_) {
    throw Error(ErrorCode::invalid_argument, fmt::format("a row of {} has {} cells, not {}",
                                                         space_.name(), columns_, values.size()));
  }
  Batch batch = space_.batch();
  for (std::int64_t column = 0; column < columns_; ++column) {
    batch.put({{"cell", cell(row, column)}, as_any_value(values[column])});
    if (batch.size() == cells_a_batch || column + 1 == columns_) run_all(batch);
  }
}

}  // namespace tuplegrid::patterns
