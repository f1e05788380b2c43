#include <cmath>

#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Queries);

TEST_P(Queries, GiveTheMatchingEntriesInOrderUpToALimit) {
  fill(items, 1, 50);
  items.put(Item{51});
  const Filter filter{"size > ? AND size % 10 = ?", 15, 0};
  EXPECT_EQ(items.count(), 51U);
  EXPECT_EQ(items.count(filter), 4U);
  EXPECT_EQ(ids_of(items.query(filter, {.order_by = "size DESC"})), (Ids{50, 40, 30, 20}));
  EXPECT_EQ(ids_of(items.query({}, {.order_by = "size", .limit = 3})), (Ids{51, 1, 2}));
  EXPECT_EQ(ids_of(items.query({}, {.limit = 7})).size(), 7U);
  EXPECT_EQ(ids_of(items.query({}, {.limit = 0})), Ids{});
  EXPECT_EQ(matching(items, "size > 50"), Ids{});
}

TEST_P(Queries, StreamAnyNumberOfEntries) {
  fill(items, 1, 30'000);
  Id expected = 1;
  for (const Entry& entry : items.query({}, {.order_by = "size"})) {
    ASSERT_EQ(entry.tuple().get<Id>("id"), expected++);
  }
  EXPECT_EQ(expected, 30'001);
  EXPECT_EQ(matching(items), from_to(1, 30'000));
  EXPECT_EQ(ids_of(items.query({}, {.limit = 29'999})).size(), 29'999U);
  EXPECT_EQ(items.clear("size > 1"), 29'999U);
}

TEST_P(Queries, TreatParametersAsValuesOnly) {
  items.put(Item{1, 1, "' OR '1' = '1"});
  items.put(Item{2, 2, "red"});
  EXPECT_EQ(matching(items, {"colour = ?", "' OR '1' = '1"}), Ids{1});
  EXPECT_EQ(matching(items, {"colour = ?", nullptr}), Ids{});
  EXPECT_ERROR(invalid_filter, "", items.count("size = ?"));
  EXPECT_ERROR(invalid_filter, "", items.count({"size = ?", 1, 2}));
}

TEST_P(Queries, AndAllOtherReadersRefuseABadFilterAtOnce) {
  fill(items, 1, 5);
  const std::vector<std::pair<const char*, const char*>> hints = {
      {"sise = 1", "size"}, {"colour = \"red\"", "quotes"}, {"size < 'abc'", "abc"},
      {"size >", ""},       {"1 = 1; SELECT 1", ""},        {"random() > 0", "random"}};
  for (const auto& [filter, hint] : hints) {
    EXPECT_ERROR(invalid_filter, hint, items.query(filter));
    EXPECT_ERROR(invalid_filter, hint, items.count(filter));
    EXPECT_ERROR(invalid_filter, hint, items.explain(filter));
    EXPECT_ERROR(invalid_filter, hint, items.clear(filter));
    EXPECT_ERROR(invalid_filter, hint, items.get_any(filter));
    EXPECT_ERROR(invalid_filter, hint, items.take_any(filter));
    EXPECT_ERROR(invalid_filter, hint, items.take_browser(filter));
    EXPECT_ERROR(invalid_filter, hint, items.event_browser(filter));
    EXPECT_ERROR(invalid_filter, hint, items.listen(filter, [](const Event&) {}));
  }
  EXPECT_ERROR(invalid_filter, "size", items.query({}, {.order_by = "sise"}));
  EXPECT_ERROR(invalid_filter, "", items.lock_browser({}, {.order_by = "size SIDEWAYS"}));
  EXPECT_EQ(items.count(), 5U);
}

TEST_P(Queries, ThatFailOnAnEntryFailTheirOwnReaderAlone) {
  const Filter overflows = "ABS(size) > 3";
  Browser browser = items.take_browser(overflows);
  EventBrowser failing = items.event_browser(overflows);
  EventBrowser healthy = items.event_browser("id = 1");
  items.put(Item{1, std::numeric_limits<std::int64_t>::min()});

  EXPECT_ERROR(filter_failed, "overflow", items.query(overflows).to_vector());
  EXPECT_ERROR(filter_failed, "overflow", items.count(overflows));
  EXPECT_ERROR(filter_failed, "overflow", items.clear(overflows));
  EXPECT_ERROR(filter_failed, "overflow", items.take_any(overflows));
  EXPECT_ERROR(filter_failed, "overflow", browser.next(patience));
  EXPECT_ERROR(filter_failed, "overflow", next_events(failing, 2));
  EXPECT_ERROR(filter_failed, "overflow", items.event_browser(overflows).next(patience));
  EXPECT_EQ(next_events(healthy, 2), (Lines{"synced", "put 1=-9223372036854775808"}));

  items.put(Item{1, -4});
  EXPECT_EQ(id_of(items.take_browser(overflows).next(no_wait)), 1);
}

TEST_P(Queries, IncludeLockedEntriesWhichClearPassesOver) {
  fill(items, 1, 10);
  const Lock lock = items.lock(7).value();
  EXPECT_EQ(items.count("size > 5"), 5U);
  EXPECT_EQ(items.clear("size > 5"), 4U);
  EXPECT_EQ(matching(items), (Ids{1, 2, 3, 4, 5, 7}));
  EXPECT_EQ(items.clear(), 5U);
  EXPECT_FALSE(items.take_any({}));
  EXPECT_EQ(matching(items), Ids{7});
}

TEST_P(Queries, ForAnyEntryReadOneOrTakeTheOldest) {
  EXPECT_FALSE(items.get_any({}));
  fill(items, 1, 8);
  EXPECT_EQ(id_of(items.get_any("size = 3")), 3);
  Ids taken;
  while (const auto entry = items.take_any("size > 2")) taken.push_back(id_of(entry));
  EXPECT_TRUE(oldest_first(taken, from_to(3, 8)));
  EXPECT_EQ(matching(items), (Ids{1, 2}));
}

TEST_P(Queries, ForAnyEntryWaitUpToTheirTimeout) {
  const auto start = Clock::now();
  EXPECT_FALSE(items.get_any("size = 1", moment));
  EXPECT_FALSE(items.take_any("size = 1", moment));
  EXPECT_GE(Clock::now() - start, 2 * moment);

  Background getter([&] { EXPECT_EQ(id_of(items.get_any("size = 2", patience)), 2); });
  Background taker([&] { EXPECT_EQ(id_of(items.take_any("size = 3", forever)), 3); });
  items.put(Item{1, 1});
  EXPECT_TRUE(getter.is_waiting() && taker.is_waiting(0s));
  fill(items, 2, 3);
  getter.join();
  taker.join();
  EXPECT_EQ(matching(items), (Ids{1, 2}));
}

CONTRACT_SUITE(Filters);

using Answers = std::vector<std::pair<const char*, Ids>>;

/// Gives the items 1, 2, … these values of one field. Each filter must then have its answer with no
/// index and with each kind, for queries, browsers and listeners made before and after the puts.
void expect_answers(const Grid& grid, const std::string& field, const std::vector<Value>& values,
                    const Answers& answers) {
  const std::vector<std::vector<Index>> choices = {{},
                                                   {{{field}, IndexKind::ordered}},
                                                   {{{field}, IndexKind::hash}},
                                                   {{{field, "size"}, IndexKind::ordered}}};
  for (const std::vector<Index>& indexes : choices) {
    const Space space = grid.create("answers", item_fields, {.indexes = indexes});
    std::vector<Browser> early;
    for (const auto& answer : answers) early.push_back(space.get_browser(answer.first));
    Batch batch = space.batch();
    for (const Value& value : values) batch.put({{"id", batch.size() + 1}, {field, value}});
    run_all(batch);

    for (std::size_t at = 0; at < answers.size(); ++at) {
      const auto& [filter, ids] = answers[at];
      SCOPED_TRACE(fmt::format("{}: {}", filter, space.explain(filter)));
      EXPECT_EQ(matching(space, filter), ids);
      EXPECT_EQ(space.count(filter), ids.size());
      EXPECT_EQ(sorted(drain(early[at])), ids);
      EventBrowser late = space.event_browser(filter, {.scope = TimeScope::snapshot});
      Ids initial;
      while (const auto event = late.next(patience)) {
        if (event->kind == EventKind::initial) initial.push_back(id_of(event->entry));
      }
      EXPECT_EQ(sorted(initial), ids);
    }
    grid.drop("answers");
  }
}

TEST_P(Filters, NeverMatchNullByComparison) {
  expect_answers(grid, "colour", {"a", "b", nullptr},
                 {{"colour <> 'a'", {2}},
                  {"NOT (colour = 'a')", {2}},
                  {"colour = NULL", {}},
                  {"colour NOT IN ('a', NULL)", {}},
                  {"colour < 'b'", {1}},
                  {"colour IS NULL", {3}}});
}

TEST_P(Filters, TreatBothZerosAsZeroAndNeverMeetNan) {
  expect_answers(grid, "weight", {-5.0, -0.0, 0.0, 5.0},
                 {{"weight = 0", {2, 3}}, {"weight < 0", {1}}, {"weight >= 0.0", {2, 3, 4}}});
  EXPECT_ERROR(invalid_tuple, "NaN", items.put({{"id", 5}, {"weight", std::nan("")}}));
}

TEST_P(Filters, KnowOnlyTwoWildcardsInLike) {
  expect_answers(grid, "colour", {"line\nbreak", "a.b", "axb", ""},
                 {{"colour LIKE '%'", {1, 2, 3, 4}}, {"colour LIKE 'a.b'", {2}}});
}

TEST_P(Filters, RespectCaseAndKnowUnicode) {
  expect_answers(grid, "colour", {"Émile", "émile"},
                 {{"colour LIKE 'é%'", {2}},
                  {"colour LIKE '_mile'", {1, 2}},
                  {"LOWER(colour) = 'émile'", {1, 2}}});
}

}  // namespace
}  // namespace tuplegrid::test
