#include "net/protocol/update.h"

#include <cmath>

#include "engine/value/conformance.h"

namespace tuplegrid::net {
namespace {

std::string_view modes_of(const Operation& update) {
  const ValueView modes = update.other.value(0, Type::blob);
  return modes.is_null() ? "" : modes.bytes();
}

ValueView sum(const engine::Schema& schema, std::size_t column, ValueView value, ValueView addend) {
  if (addend.type() == Type::integer) {
    std::int64_t total = 0;
    if (!__builtin_add_overflow(value.number(), addend.number(), &total)) return total;
    refuse_field(schema, column, "would overflow");
  }
  if (addend.type() != Type::real) refuse_field(schema, column, "needs a number to be added to it");
  const double total = value.real() + addend.real();
  if (std::isnan(total)) refuse_field(schema, column, "would be NaN");
  return total;
}

}  // namespace

void check_update(const engine::Schema& schema, const Operation& update) {
  const std::size_t columns = modes_of(update).size();
  if (columns > schema.columns().size()) throw Error(ErrorCode::protocol, "an update is too long");
  for (std::size_t column = 0; column < columns; ++column) {
    check_raw(schema, column, update.other.raw(column + 1));
  }
}

engine::Row append_updated(engine::Buffer& out, const engine::Schema& schema,
                           const Operation& update, engine::Row old) {
  const std::string_view modes = modes_of(update);
  const auto mode_of = [&](std::size_t column) {
    return column < modes.size() ? UpdateMode{modes[column]} : UpdateMode::keep;
  };
  engine::Values values(schema.columns().size());
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (old) values[column] = schema.value(old, column);
    if (mode_of(column) == UpdateMode::keep) continue;
    const ValueView given = update.other.value(column + 1, schema.type(column));
    values[column] =
        mode_of(column) == UpdateMode::add ? sum(schema, column, values[column], given) : given;
  }
  for (std::size_t part = 0; part < schema.key().size(); ++part) {
    const engine::Column column = schema.key()[part];
    const ValueView value = update.row.value(part, schema.type(column));
    if (mode_of(column) != UpdateMode::keep && values[column] != value) {
      refuse_field(schema, column, "is in the key, and can't be changed");
    }
    values[column] = value;
  }
  require_fields(schema, values);
  return append_row(out, values);
}

}  // namespace tuplegrid::net
