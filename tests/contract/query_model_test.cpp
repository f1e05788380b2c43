#include "tests/contract/contract.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(QueryModel);

const std::vector<Index> all_indexes = {{{"size"}},
                                        {{"weight"}},
                                        {{"colour", "size"}},
                                        {{"size"}, IndexKind::hash},
                                        {{"colour"}, IndexKind::hash},
                                        {{"weight", "colour"}, IndexKind::hash}};

void check_random_query(const Space& space, const Model& model, Random& random) {
  const Condition condition = random_condition(random);
  const Ordering ordering = random_ordering(random);
  SCOPED_TRACE(fmt::format("{} ORDER BY {}: {}", condition.text, ordering.text,
                           space.explain(condition.text)));
  const Ids expected = model.matching(condition);
  ASSERT_EQ(space.count(condition.text), expected.size());
  if (random.one_in(2)) {
    ASSERT_EQ(matching(space, condition.text), expected);
    return;
  }
  const auto limit = static_cast<std::size_t>(random.between(1, 100));
  const Ids got = ids_of(space.query(condition.text, {ordering.text, limit}));
  ASSERT_EQ(got.size(), std::min(limit, expected.size()));
  std::set<Id> left_out(expected.begin(), expected.end());
  std::optional<Item> last;
  for (const Id id : got) {
    ASSERT_EQ(left_out.erase(id), 1U) << id << " came twice, or doesn't match";
    ASSERT_FALSE(last && ordering.ahead(*model.find(id), *last)) << id << " came late";
    last = model.find(id);
  }
  for (const Id id : left_out) {
    ASSERT_FALSE(ordering.ahead(model.entries().at(id).item, *last)) << id << " was left out";
  }
}

TEST_P(QueryModel, AgreesWithScansAndWithIndexesBetweenWrites) {
  const Space indexed = grid.create("indexed", item_fields, {.indexes = all_indexes});
  for (const Space& space : {items, indexed}) {
    Random random;
    Model model;
    model.fill(space, random, 1, 3000);
    for (int round = 0; round < 80; ++round) {
      ASSERT_NO_FATAL_FAILURE(check_random_query(space, model, random));
      if (random.one_in(2)) model.churn(space, random, 3500, random.one_in(5) ? 500 : 10);
    }
    const Condition condition = random_condition(random);
    EXPECT_EQ(space.clear(condition.text), model.matching(condition).size());
    EXPECT_EQ(space.count(), model.entries().size() - model.matching(condition).size());
  }
}

TEST_P(QueryModel, GivesTheSameTopAlongAnIndexAsByAScan) {
  const Space indexed = grid.create("indexed", item_fields, {.indexes = all_indexes});
  Random random;
  // Weights tie in threes, and the scan tells which of those are older.
  Batch batch = indexed.batch();
  for (Id id = 1; id <= 3000; ++id) {
    const std::optional<double> weight =
        id % 99 == 0 ? std::nullopt : std::optional(id * 7 % 1000 - 500.0);
    batch.put(Item{id, id % 701, id % 3 == 0 ? "red" : "blue", weight},
              {.ttl = id % 5 == 0 ? 1ns : forever});
  }
  run_all(batch);
  const Lines filters{"",
                      "weight > 17",
                      "weight <= -0.0",
                      "size % 3 = 1",
                      "colour = 'red'",
                      "colour IN ('red', 'blue') AND size < 600",
                      "size > 650 OR weight < -400",
                      "weight IS NULL"};
  const Lines orders{"weight", "weight DESC", "size DESC, weight", "colour DESC, size",
                     "colour, size DESC"};
  for (const std::string& filter : filters) {
    for (const std::string& order : orders) {
      const auto limit = static_cast<std::size_t>(random.between(0, 40));
      Ids expected = ids_of(indexed.query(filter, {.order_by = order}));
      expected.resize(std::min(limit, expected.size()));
      EXPECT_EQ(ids_of(indexed.query(filter, {order, limit})), expected)
          << filter << " by " << order;
    }
  }
}

TEST_P(QueryModel, AgreesWithIndexesThatWereBuiltUnderWrites) {
  Random random;
  Model model;
  model.fill(items, random, 1, 6000);
  Background builder([&] {
    const Grid other = deployment->connect();
    for (const Index& index : all_indexes) other.alter("items", {.add_indexes = {index}});
    other.alter("items", {.drop_indexes = all_indexes});
    for (const Index& index : all_indexes) other.alter("items", {.add_indexes = {index}});
  });
  for (int round = 1; builder.is_waiting(0s); ++round) {
    model.churn(items, random, 7000, 50);
    if (round % 4 == 0) {
      ASSERT_NO_FATAL_FAILURE(check_random_query(items, model, random));
    }
  }
  builder.join();
  for (int round = 0; round < 25; ++round) {
    ASSERT_NO_FATAL_FAILURE(check_random_query(items, model, random));
    model.churn(items, random, 7000, 50);
  }
}

TEST_P(QueryModel, AgreesWithACursorThatIsReadSlowlyUnderWrites) {
  constexpr Id last = 12'000;
  const Space space = grid.create("indexed", item_fields, {.indexes = {{{"size"}}}});
  Random random;
  Model model;
  model.fill(space, random, 1, last);
  const Condition wide{"size > -4", [](const Item& item) { return item.size > -4; }};
  const Condition all{"", [](const Item&) { return true; }};
  for (const auto& [condition, order_by] : {std::pair(all, ""), {wide, ""}, {wide, "size"}}) {
    SCOPED_TRACE(condition.text + " ORDER BY " + order_by);
    Cursor cursor = space.query(condition.text, {.order_by = order_by});
    std::optional<Entry> entry = cursor.next();
    std::map<Id, Stored> unread;
    for (const Id id : model.matching(condition)) unread[id] = model.entries().at(id);
    for (std::optional<std::int64_t> size; entry; entry = cursor.next()) {
      const Item item = item_of(entry);
      const auto expected = unread.extract(item.id);
      ASSERT_FALSE(expected.empty()) << item.id << " came twice, or didn't match at the start";
      ASSERT_EQ(item, expected.mapped().item);
      ASSERT_EQ(entry->version(), expected.mapped().version);
      ASSERT_TRUE(*order_by == '\0' || std::exchange(size, item.size) <= item.size);
      if (random.one_in(500)) model.churn(space, random, last + 2000, 150);
    }
    EXPECT_EQ(unread.size(), 0U);
  }
}

}  // namespace
}  // namespace tuplegrid::test
