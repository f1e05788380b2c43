#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Alter);

const Alteration add_note{.add_fields = "note TEXT"};

std::string note_of(const std::optional<Entry>& entry) {
  return to_json(entry.value().tuple()["note"]);
}

TEST_P(Alter, AddsFieldsThatAreNullInOlderEntries) {
  const Version version = items.put(Item{1, 5});
  grid.alter("items", {.add_fields = "note TEXT, due DATE"});
  items.put({{"id", 2}, {"note", "new"}});
  EXPECT_EQ(to_json(items.get(1).value().tuple()),
            R"({"id":1,"size":5,"colour":null,"weight":null,"note":null,"due":null})");
  EXPECT_EQ(items.get(1).value().version(), version);
  EXPECT_EQ(matching(items, "note IS NULL"), Ids{1});
  EXPECT_EQ(ids_of(items.query({}, {.order_by = "note DESC"})), (Ids{2, 1}));
  EXPECT_TRUE(items.compare_and_put(Item{1, 5}, Item{1, 6}));
}

TEST_P(Alter, AddsAndDropsIndexes) {
  const Index by_size{{"size"}};
  const Index by_note{{"note"}, IndexKind::hash};
  fill(items, 1, 500);
  const std::string scan = items.explain("size = 7");
  for (int twice = 0; twice < 2; ++twice) {
    grid.alter("items", {.add_fields = "note TEXT", .add_indexes = {by_size, by_note}});
    EXPECT_EQ(items.definition().options.indexes, (std::vector{by_size, by_note}));
    EXPECT_EQ(items.definition().fields.size(), 5U);
  }
  EXPECT_EQ(matching(items, "size = 7"), Ids{7});
  EXPECT_EQ(items.count("note IS NULL"), 500U);
  EXPECT_TRUE(eventually([&] { return items.explain("size = 7") != scan; }));

  grid.alter("items", {.drop_indexes = {by_size}});
  EXPECT_EQ(items.definition().options.indexes, std::vector{by_note});
  EXPECT_EQ(items.explain("size = 7"), scan);
  EXPECT_EQ(matching(items, "size = 7"), Ids{7});
}

TEST_P(Alter, ThatIsRefusedChangesNothing) {
  const Definition before = items.definition();
  EXPECT_ERROR(invalid_definition, "", grid.alter("items", {.add_fields = "a TEXT NOT NULL"}));
  EXPECT_ERROR(invalid_definition, "", grid.alter("items", {.add_fields = "a TEXT PRIMARY KEY"}));
  EXPECT_ERROR(definition_conflict, "size",
               grid.alter("items", {.add_fields = "a TEXT, size TEXT"}));
  EXPECT_ERROR(invalid_definition, "sise",
               grid.alter("items", {.add_fields = "a TEXT", .add_indexes = {{{"sise"}}}}));
  EXPECT_ERROR(no_such_space, "orders", grid.alter("orders", add_note));
  EXPECT_EQ(items.definition(), before);
}

TEST_P(Alter, ByManyAtOnceLosesNoField) {
  in_parallel(4, [&](int index) {
    deployment->connect().alter("items", {.add_fields = fmt::format("f{} INTEGER", index)});
  });
  Batch batch = items.batch();
  for (const Id id : from_to(1, 30)) {
    batch.put({{"id", id}, {"f0", 0}, {"f1", 1}, {"f2", 2}, {"f3", 3}});
  }
  run_all(batch);
  EXPECT_EQ(items.count("f0 = 0 AND f1 = 1 AND f2 = 2 AND f3 = 3"), 30U);
}

TEST_P(Alter, ReachesSessionsThatKnowAnOlderDefinition) {
  const std::vector<std::function<void(const Space&)>> first_calls = {
      [](const Space& old) { EXPECT_EQ(note_of(old.get(1)), R"("kept")"); },
      [](const Space& old) { EXPECT_EQ(note_of(old.query().next()), R"("kept")"); },
      [](const Space& old) { EXPECT_EQ(note_of(old.lock(1).value().entry()), R"("kept")"); },
      [](const Space& old) { EXPECT_EQ(note_of(old.take_any("note = 'kept'")), R"("kept")"); },
      [](const Space& old) { EXPECT_EQ(id_of(old.query({}, {.order_by = "note"}).next()), 1); },
      [](const Space& old) { EXPECT_EQ(note_of(old.update(1, {{{"size", 2}}})), R"("kept")"); },
      [](const Space& old) { EXPECT_EQ(note_of(old.update(1, {{{"note", "b"}}})), R"("b")"); },
      [](const Space& old) { EXPECT_FALSE(old.compare_and_take(Item{1})); },
      [](const Space& old) { EXPECT_EQ(old.definition().fields.back().name, "note"); },
      [](const Space& old) {
        old.put(Item{1});
        EXPECT_EQ(note_of(old.get(1)), "null");
      },
      [](const Space& old) {
        run_all(old.batch().put(Item{2}).put({{"id", 3}, {"note", "b"}}));
        EXPECT_EQ(matching(old, "note = 'b'"), Ids{3});
      }};
  const Grid other = deployment->connect();
  for (std::size_t at = 0; at < first_calls.size(); ++at) {
    const std::string name = fmt::format("call {}", at);
    SCOPED_TRACE(name);
    const Space old = other.create(name, item_fields);
    grid.alter(name, add_note);
    grid.space(name).put({{"id", 1}, {"note", "kept"}});
    first_calls[at](old);
  }
}

TEST_P(Alter, LeavesBrowsersListenersAndLocksAtWork) {
  const Grid other = deployment->connect();
  const Space old = other.space("items");
  items.put(Item{1, 1});
  std::optional<Lock> lock = old.lock(1);
  Browser takes = old.take_browser("size = 2", {.timeout = patience});
  Background taker([&] { EXPECT_EQ(note_of(takes.next()), R"("taken")"); });
  EventBrowser events = old.event_browser("size = 3");
  const Mailbox<Event> heard;
  const Listener listener = old.listen("size = 3", heard);
  ASSERT_TRUE(taker.is_waiting());

  grid.alter("items", {.add_fields = "note TEXT", .add_indexes = {{{"size"}}}});
  items.put({{"id", 2}, {"size", 2}, {"note", "taken"}});
  items.put({{"id", 3}, {"size", 3}, {"note", "heard"}});
  taker.join();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  EXPECT_EQ(note_of(events.next(patience).value().entry), R"("heard")");
  EXPECT_EQ(heard.next().kind, EventKind::synced);
  EXPECT_EQ(note_of(heard.next().entry), R"("heard")");
  lock.value().release({{"id", 1}, {"note", "released"}});
  EXPECT_EQ(note_of(items.get(1)), R"("released")");
}

TEST_P(Alter, ThatDropsAnIndexLeavesItsReadersWhole) {
  const Index by_size{{"size"}};
  const Space space = grid.create("indexed", item_fields, {.indexes = {by_size}});
  fill(space, 1, 20'000);
  Cursor cursor = space.query("size > 10000", {.order_by = "size"});
  Browser browser = space.take_browser("size <= 50", {.order_by = "size"});
  EXPECT_EQ(id_of(cursor.next()), 10'001);
  EXPECT_EQ(id_of(browser.next()), 1);
  grid.alter("indexed", {.add_fields = "note TEXT", .drop_indexes = {by_size}});
  EXPECT_EQ(ids_of(std::move(cursor)), from_to(10'002, 20'000));
  EXPECT_EQ(drain(browser), from_to(2, 50));
}

CONTRACT_SUITE(Drop);

TEST_P(Drop, RemovesTheSpaceForEverySession) {
  const Grid other = deployment->connect();
  const Space theirs = other.space("items");
  fill(items, 1, 10);
  grid.drop("items");
  EXPECT_FALSE(other.find("items"));
  EXPECT_TRUE(grid.spaces().empty());
  for (const Space& space : {items, theirs}) {
    EXPECT_ERROR(no_such_space, "", space.get(1));
    EXPECT_ERROR(no_such_space, "", space.put(Item{1}));
    EXPECT_ERROR(no_such_space, "", space.count());
    EXPECT_ERROR(no_such_space, "", space.definition());
    EXPECT_ERROR(no_such_space, "", space.take_browser().next());
    EXPECT_TRUE(is_error(space.batch().take(1).run().at(0).error, ErrorCode::no_such_space));
  }
  EXPECT_ERROR(no_such_space, "items", grid.drop("items"));
}

TEST_P(Drop, FreesTheNameForASpaceThatOldHandlesCannotReach) {
  fill(items, 1, 10);
  const Grid other = deployment->connect();
  other.drop("items");
  const Space successor = other.create("items", "id INTEGER PRIMARY KEY, size TEXT");
  EXPECT_ERROR(no_such_space, "", items.put(Item{1, 5}));
  grid.space("items").put({{"id", 20}, {"size", "large"}});
  EXPECT_EQ(matching(successor), Ids{20});
}

TEST_P(Drop, EndsWaitsBrowsersListenersAndLocksWithAnError) {
  std::optional<Lock> lock = items.lock(1);
  Browser idle = items.get_browser();
  Browser takes = items.take_browser();
  EventBrowser events = items.event_browser();
  const Mailbox<Error> errors;
  const Listener listener = items.listen({}, [](const Event&) {}, {.on_error = errors});
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  std::deque<Background> waits;
  waits.emplace_back([&] { takes.next(patience); });
  waits.emplace_back([&] { events.next(patience); });
  waits.emplace_back([&] { items.take(2, patience); });
  waits.emplace_back([&] { items.get_any("size = 1", patience); });
  waits.emplace_back([&] { items.put(Item{1}); });
  waits.emplace_back([&] { items.lock(1, {.timeout = patience}); });
  ASSERT_TRUE(waits.back().is_waiting());

  deployment->connect().drop("items");
  for (Background& wait : waits) EXPECT_ERROR(no_such_space, "", wait.join());
  EXPECT_ERROR(no_such_space, "", idle.next(no_wait));
  EXPECT_ERROR(no_such_space, "", lock.value().complete());
  EXPECT_TRUE(is_error(errors.next(), ErrorCode::no_such_space));
  EXPECT_TRUE(is_error(listener.error(), ErrorCode::no_such_space));
}

TEST_P(Drop, NeverCutsAQueryShortInSilence) {
  fill(items, 1, 50'000);
  Cursor cursor = items.query();
  ASSERT_TRUE(cursor.next());
  grid.drop("items");
  try {
    EXPECT_EQ(cursor.to_vector().size(), 49'999U);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::no_such_space);
  }
}

}  // namespace
}  // namespace tuplegrid::test
