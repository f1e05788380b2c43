// Rows, as they arrive from outside. Those that pass the checks have one spelling, survive text
// and JSON, and order the same way in a comparison, a sketch and an index.

#include <cassert>

#include "engine/key.h"
#include "engine/sort_key.h"
#include "engine/value/conformance.h"
#include "engine/value/order.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tuplegrid::fuzz::rows {

void check_rewriting(engine::Row row) {
  const engine::Schema& schema = *items_schema();
  const Tuple tuple(items_schema(), row.bytes());
  engine::Values values;
  conform_fields(schema, tuple, values);
  engine::Buffer out;
  const engine::Row again = append_row(out, values);
  for (std::size_t column = 0; column < values.size(); ++column)
    assert(again.raw(column) == row.raw(column));
  check_round_trips(tuple, schema.definition());
}

void check_order(ValueView left, ValueView right) {
  engine::Buffer left_bytes;
  engine::Buffer right_bytes;
  engine::append_sortable(left_bytes, left);
  engine::append_sortable(right_bytes, right);
  const std::weak_ordering order = engine::compare(left, right);
  assert(order == left_bytes.view() <=> right_bytes.view());
  assert(std::is_gt(order) || engine::sketch(left) <= engine::sketch(right));
}

void run(std::string_view input) {
  const engine::Schema& schema = *items_schema();
  engine::Reader reader(input);
  engine::Row previous(item_rows()[0].data());
  for (engine::Row row; is_accepted([&] { row = read_row(reader); });) {
    if (is_accepted([&] { check_key(schema, row); }))
      assert(engine::KeyRef::alone(row).bytes() == engine::KeyRef::within(row, schema).bytes());
    if (!is_accepted([&] { check_row(schema, row); })) continue;
    check_rewriting(row);
    for (std::size_t column = 0; column < schema.columns().size(); ++column)
      check_order(schema.value(previous, column), schema.value(row, column));
    previous = row;
  }
}

Inputs seeds() {
  Inputs inputs = item_rows();
  for (const std::string& row : item_rows()) inputs.push_back(row + row);
  return inputs;
}

const Target target("rows", run, seeds, R"(\u0000 \ud83d 1e999 -0 true null [] {"":0} 😀)");

}  // namespace tuplegrid::fuzz::rows
