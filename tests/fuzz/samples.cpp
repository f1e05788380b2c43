#include "tests/fuzz/samples.h"

#include <cassert>
#include <cmath>

#include "engine/value/calendar.h"
#include "tuplegrid/text.h"

namespace tuplegrid::fuzz {

std::vector<Definition> sample_definitions() {
  using namespace std::chrono_literals;
  return {{"items",
           {{"i", Type::integer},
            {"r", Type::real},
            {"s", Type::text},
            {"b", Type::blob},
            {"f", Type::boolean},
            {"d", Type::date},
            {"t", Type::timestamp},
            {"j", Type::json}},
           {"i"},
           {.indexes = {{{"r", "t"}}, {{"s"}, IndexKind::hash}}, .labels = {{"team", "a"}}}},
          {"jobs",
           {{"lane", Type::text}, {"rank", Type::integer, true}},
           {},
           {.max_deliveries = 2, .dead_letter = "failed", .back_off = 0s, .serial_by = "lane"}},
          {"cache",
           {{"region", Type::text}, {"at", Type::real}, {"hits", Type::integer}},
           {"region", "at"},
           {.is_volatile = true, .ttl = 1h, .capacity = 2, .evict = Eviction::lru}}};
}

const std::shared_ptr<const engine::Schema>& items_schema() {
  static const auto schema = std::make_shared<const engine::Schema>(sample_definitions()[0], 1);
  return schema;
}

const std::vector<std::string>& item_rows() {
  const auto row_of = [](const std::vector<ValueView>& values) {
    engine::Buffer out;
    return std::string(append_row(out, values).bytes());
  };
  const auto day = [](std::int64_t number) { return ValueView::of_number(Type::date, number); };
  const auto time = [](std::int64_t days, std::int64_t rest) {
    return ValueView::of_number(Type::timestamp, days * engine::microseconds_a_day + rest);
  };
  static const std::vector<std::string> rows{
      row_of({1, 1.5, "abc", Blob{"abc"}, true, day(19723), time(19723, 0), Json{R"({"a":[1]})"}}),
      row_of({2, -0.0, "", Blob{}, false, day(0), time(0, -1), Json{"null"}}), row_of({0}),
      row_of({INT64_MAX, 0x1p63, "Éß 5%_", Blob{"\xff"}, true, day(engine::last_day),
              time(engine::last_day + 1, -1), Json{R"([1.5, "x", {"a": true}])"}}),
      row_of({INT64_MIN, -HUGE_VAL, std::string(300, '7'), nullptr, nullptr, day(engine::first_day),
              time(engine::first_day, 0), Json{R"("a")"}})};
  return rows;
}

void check_round_trips(const Tuple& tuple, const Definition& definition) {
  const Tuple again = from_json(to_json(tuple), definition);
  assert(again.size() == tuple.size());
  for (std::size_t at = 0; at < tuple.size(); ++at) {
    const ValueView value = tuple.field(at).value;
    // JSON loses its line breaks.
    assert(value.type() == Type::json || again.field(at).value == value);
    assert(from_text(value.type(), to_text(value)).value() == value);
  }
}

}  // namespace tuplegrid::fuzz
