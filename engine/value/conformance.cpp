#include "engine/value/conformance.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/value/calendar.h"
#include "engine/value/per_thread.h"
#include "engine/value/validity.h"
#include "tuplegrid/error.h"
#include "tuplegrid/text.h"

namespace tuplegrid::engine {
namespace {

[[noreturn, gnu::noinline]] void refuse_type(const Schema& schema, Column column, ValueView value) {
  const bool quotable =
      flaw_in(value) == nullptr && (!has_bytes(value.type()) || value.bytes().size() <= 60);
  refuse_field(schema, column,
               fmt::format("is {}, and can't hold {} {}{}", to_string(schema.type(column)),
                           quotable ? "the" : "this", to_string(value.type()),
                           quotable ? fmt::format(" {}", value) : ""));
}

[[noreturn, gnu::noinline]] void refuse_key_size(const Schema& schema, std::size_t size) {
  const std::string fields =
      schema.is_bag() ? "_id" : fmt::format("{}", fmt::join(schema.definition().key, ", "));
  throw Error(ErrorCode::invalid_tuple,
              fmt::format("the key of {} is ({}), and {} {} given", schema.name(), fields, size,
                          size == 1 ? "value was" : "values were"));
}

bool in_key(const Schema& schema, Column column) {
  return std::ranges::find(schema.key(), column) != schema.key().end();
}

[[gnu::noinline]] ValueView convert(const Schema& schema, Column column, ValueView value) {
  const Type type = schema.type(column);
  if (value.type() == Type::integer && type == Type::real) {
    if (const auto real = exact_double(value.number())) return *real;
  } else if (value.type() == Type::date && type == Type::timestamp && flaw_in(value) == nullptr) {
    return ValueView::of_number(type, value.number() * microseconds_a_day);
  } else if (value.type() == Type::text && type == Type::json) {
    return ValueView::of_bytes(type, value.bytes());
  } else if (value.type() == Type::text && (type == Type::date || type == Type::timestamp)) {
    const auto time = (type == Type::date ? parse_date : parse_timestamp)(value.bytes());
    if (time) return ValueView::of_number(type, *time);
  }
  refuse_type(schema, column, value);
}

void check_value(const Schema& schema, Column column, ValueView value) {
  if (const char* flaw = flaw_in(value)) refuse_field(schema, column, flaw);
}

bool is_negative_zero(ValueView value) {
  return value.type() == Type::real && value.number() == INT64_MIN;
}

[[gnu::noinline]] Column column_named(const Schema& schema, std::string_view name) {
  if (const auto column = schema.find(name)) return *column;
  throw UnknownField(schema.unknown_field(name));
}

// Names are short, and this is much quicker for them than a call of memcmp.
bool equal_bytes(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  if (size != right.size() || size > 8) return size == right.size() && left == right;
  const auto same = [&]<class Word>(Word, std::size_t at) {
    return load<Word>(left.data() + at) == load<Word>(right.data() + at);
  };
  if (size >= 4) return same(std::uint32_t(), 0) && same(std::uint32_t(), size - 4);
  return size == 0 || (same(char(), 0) && same(char(), size / 2) && same(char(), size - 1));
}

void check_stored(const Schema& schema, Column column, std::string_view raw) {
  const Field& field = schema.columns()[column];
  if (raw.empty()) {
    if (field.required) refuse_field(schema, column, "is required");
    return;
  }
  const ValueView value = Row::decode(raw, field.type);
  const bool well_formed = has_bytes(field.type)      ? raw.back() == 0
                           : field.type == Type::real ? raw.size() == sizeof(double)
                                                      : raw.size() == number_width(value.number());
  if (!well_formed || (is_negative_zero(value) && in_key(schema, column))) {
    refuse_field(schema, column, "is malformed");
  }
  check_value(schema, column, value);
}

}  // namespace

[[gnu::noinline]] void refuse_field(const Schema& schema, std::size_t column,
                                    std::string_view why) {
  throw Error(ErrorCode::invalid_tuple,
              fmt::format("the field {} of {} {}", quote_name(schema.columns()[column].name),
                          schema.name(), why));
}

ValueView conform(const Schema& schema, Column column, ValueView value) {
  if (value.type() != schema.type(column)) [[unlikely]] {
    if (value.is_null()) return value;
    value = convert(schema, column, value);
  }
  check_value(schema, column, value);
  return is_negative_zero(value) && in_key(schema, column) ? ValueView(0.0) : value;
}

[[gnu::flatten]] ColumnSet conform_fields(const Schema& schema, TupleView tuple, Values& values) {
  auto& room = per_thread<std::vector<FieldView>, TupleView>();
  if (room.size() < tuple.size()) room.resize(tuple.size());
  const std::span<const Field> columns = schema.columns();
  values.clear();
  values.resize(columns.size());
  ValueView* const out = values.data();
  ColumnSet given;
  // Fields mostly come in their declared order, which spares the look-up.
  Column column = schema.first_field();
  for (const FieldView& field : std::span(tuple.fields(room.data()), tuple.size())) {
    if (column >= columns.size() || !equal_bytes(columns[column].name, field.name)) [[unlikely]] {
      column = column_named(schema, field.name);
    }
    if (given[column]) refuse_field(schema, column, "is given twice");
    given[column] = true;
    out[column] = conform(schema, column, field.value);
    ++column;
  }
  return given;
}

void require_fields(const Schema& schema, std::span<const ValueView> values) {
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (values[column].is_null() && schema.columns()[column].required) {
      refuse_field(schema, column, "is required, and is missing or NULL");
    }
  }
}

[[gnu::flatten]] void conform_key(const Schema& schema, KeyView key, Values& parts) {
  if (key.size() != schema.key().size()) refuse_key_size(schema, key.size());
  parts.clear();
  for (const Column column : schema.key()) {
    parts.push_back(conform(schema, column, key[parts.size()]));
    if (parts.back().is_null()) refuse_field(schema, column, "is in the key, and can't be NULL");
  }
}

void check_raw(const Schema& schema, Column column, std::string_view raw) {
  if (!raw.empty()) check_stored(schema, column, raw);
}

[[gnu::flatten]] void check_row(const Schema& schema, Row row) {
  const std::span<const Field> columns = schema.columns();
  if (row.columns() > columns.size()) {
    throw Error(ErrorCode::invalid_tuple,
                fmt::format("a row has more fields than {}", schema.name()));
  }
  row.for_each_raw([&](Column column, std::string_view raw) { check_stored(schema, column, raw); });
  for (std::size_t column = row.columns(); column < columns.size(); ++column)
    check_stored(schema, column, {});
}

[[gnu::flatten]] void check_key(const Schema& schema, Row key) {
  if (key.columns() != schema.key().size()) refuse_key_size(schema, key.columns());
  key.for_each_raw([&](std::size_t part, std::string_view raw) {
    if (raw.empty()) refuse_field(schema, schema.key()[part], "is required");
    check_stored(schema, schema.key()[part], raw);
  });
}

}  // namespace tuplegrid::engine
