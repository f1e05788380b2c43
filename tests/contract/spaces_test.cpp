#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Spaces);

Lines names_of(const std::vector<SpaceInfo>& spaces) {
  Lines names;
  for (const SpaceInfo& space : spaces) names.push_back(space.definition.name);
  return names;
}

TEST_P(Spaces, AreDeclaredAsInSql) {
  const SpaceOptions options{.indexes = {{{"note"}}, {{"note", "id"}, IndexKind::hash}},
                             .is_volatile = true,
                             .distribute_by = {"region"},
                             .labels = {{"team", "sales"}}};
  const Space orders = grid.create(
      "orders", "id INTEGER, region TEXT NOT NULL, note TEXT, PRIMARY KEY (region, id)", options);
  const Definition expected{
      "orders",
      {{"id", Type::integer, true}, {"region", Type::text, true}, {"note", Type::text, false}},
      {"region", "id"},
      options};
  EXPECT_EQ(orders.name(), "orders");
  EXPECT_EQ(orders.definition(), expected);
  EXPECT_EQ(deployment->connect().space("orders").definition(), expected);
  EXPECT_EQ(grid.create("orders", to_declaration(expected), options).definition(), expected);
  EXPECT_EQ(grid.create(expected).definition(), expected);
}

TEST_P(Spaces, TakeTheUsualAliasesOfTypes) {
  const Space space = grid.create("aliases", "a bigint, b Float, c VARCHAR, d INT, e REAL");
  EXPECT_EQ(to_declaration(space.definition()), "a INTEGER, b DOUBLE, c TEXT, d INTEGER, e DOUBLE");
}

TEST_P(Spaces, RefuseWhatTheyWouldNotHonour) {
  EXPECT_ERROR(invalid_definition, "DECIMAL", grid.create("bad", "a DECIMAL(10, 2)"));
  EXPECT_ERROR(invalid_definition, "CHECK", grid.create("bad", "a INTEGER CHECK (a > 0)"));
  EXPECT_ERROR(invalid_definition, "DEFAULT", grid.create("bad", "a INTEGER DEFAULT 1"));
  EXPECT_ERROR(invalid_definition, "UNIQUE", grid.create("bad", "a INTEGER UNIQUE"));
  for (const char* fields :
       {"", "a", "a WIDGET", "a INTEGER, A TEXT", "a INTEGER, PRIMARY KEY (b)", "_id INTEGER",
        "a INTEGER PRIMARY KEY, b INTEGER PRIMARY KEY", "a INTEGER); DROP TABLE items; --"}) {
    SCOPED_TRACE(fields);
    EXPECT_ERROR(invalid_definition, "", grid.create("bad", fields));
  }
  EXPECT_ERROR(invalid_definition, "sise",
               grid.create("bad", item_fields, {.indexes = {{{"sise"}}}}));
  EXPECT_ERROR(invalid_definition, "size",
               grid.create("bad", item_fields, {.distribute_by = {"size"}}));
  for (const std::string& name : Lines{"", "line\nbreak", "\xff", std::string(129, 'n')}) {
    EXPECT_ERROR(invalid_definition, "name", grid.create(name, item_fields));
  }
  EXPECT_EQ(names_of(grid.spaces()), Lines{"items"});
}

TEST_P(Spaces, HaveUpToAThousandFields) {
  Definition wide{"wide", {}, {"f0"}};
  Tuple tuple;
  for (std::size_t at = 0; at < max_fields; ++at) {
    wide.fields.push_back({fmt::format("f{}", at), Type::integer});
    tuple.set(wide.fields.back().name, at);
  }
  const Space space = grid.create(wide);
  space.put(tuple);
  EXPECT_EQ(space.get_any("f999 = 999").value().tuple(), tuple);

  wide.name = "wider";
  wide.fields.push_back({"one_more", Type::integer});
  EXPECT_ERROR(too_large, "1000", grid.create(wide));
  EXPECT_ERROR(too_large, "1000", grid.alter("wide", {.add_fields = "one_more INTEGER"}));
}

TEST_P(Spaces, IgnoreTheCaseOfFieldNamesButNotOfTheirOwn) {
  items.put({{"ID", 1}, {"Size", 5}});
  EXPECT_EQ(items.get_any("SIZE = 5").value().tuple().get<int>("sIzE"), 5);
  EXPECT_EQ(items.get(1).value().tuple().field(1).name, "size");
  EXPECT_FALSE(grid.find("Items"));
}

TEST_P(Spaces, TakeQuotedFieldNames) {
  const Space space = grid.create("käyttäjät", R"("first name" TEXT PRIMARY KEY, "e-mail" TEXT)");
  space.put({{"first name", "Ada"}, {"e-mail", "ada@example.org"}});
  Cursor found = space.query(R"("e-mail" LIKE 'ada@%')", {.order_by = R"("first name" DESC)"});
  EXPECT_EQ(found.next().value().tuple().get<std::string>("first name"), "Ada");
}

TEST_P(Spaces, CanBeCreatedAgainOnlyWithTheSameDefinition) {
  fill(items, 1, 3);
  const Definition before = items.definition();
  EXPECT_EQ(grid.create("items", item_fields).count(), 3U);
  EXPECT_ERROR(
      definition_conflict, "size",
      grid.create("items", "id INTEGER PRIMARY KEY, size TEXT, colour TEXT, weight FLOAT"));
  EXPECT_ERROR(definition_conflict, "colour",
               grid.create("items", item_fields, {.indexes = {{{"colour"}}}}));
  EXPECT_ERROR(definition_conflict, "volatile",
               grid.create("items", item_fields, {.is_volatile = true}));
  EXPECT_EQ(items.definition(), before);
  EXPECT_EQ(items.count(), 3U);
}

TEST_P(Spaces, CreatedByManyAtOnceAreOneSpace) {
  in_parallel(4, [&](int index) {
    const Grid session = deployment->connect();
    fill(session.create("shared", item_fields), 10 * index + 1, 10 * index + 10);
  });
  EXPECT_EQ(matching(grid.space("shared")), from_to(1, 40));
}

TEST_P(Spaces, AreFoundByNameOrByLabels) {
  grid.create("b", "x TEXT", {.labels = {{"team", "sales"}, {"tier", "gold"}}});
  grid.create("a", "x TEXT", {.labels = {{"team", "sales"}}});
  EXPECT_EQ(names_of(grid.spaces()), (Lines{"a", "b", "items"}));
  EXPECT_EQ(names_of(grid.spaces({{"team", "sales"}})), (Lines{"a", "b"}));
  EXPECT_EQ(names_of(grid.spaces({{"team", "sales"}, {"tier", "gold"}})), Lines{"b"});
  EXPECT_EQ(names_of(grid.spaces({{"team", "gold"}})), Lines{});
  EXPECT_EQ(grid.find("a").value().name(), "a");
  EXPECT_FALSE(grid.find("c"));
  EXPECT_ERROR(no_such_space, "orders", grid.space("orders"));
}

TEST_P(Spaces, ShowHowManyEntriesTheyHaveAndHowManyAreLocked) {
  fill(items, 1, 100);
  const std::vector<Lock> locks = items.lock_browser("id = 7").next_batch(1);
  const std::optional<Lock> lock = items.lock(8);
  const SpaceInfo info = grid.spaces().at(0);
  EXPECT_EQ(info.entries, 100U);
  EXPECT_EQ(info.locked, 2U);
}

TEST_P(Spaces, KeepTheirEntriesApart) {
  const Space others = grid.create("others", item_fields);
  items.put(Item{1, 10});
  others.put(Item{1, 20});
  EXPECT_EQ(item_of(others.take(1)), (Item{1, 20}));
  EXPECT_EQ(item_of(items.get(1)), (Item{1, 10}));
}

TEST_P(Spaces, ServeOneDistributionValueStrictlyOldestFirst) {
  const Space orders = grid.create("orders",
                                   "id INTEGER, size INTEGER, shop TEXT, "
                                   "PRIMARY KEY (shop, id)",
                                   {.distribute_by = {"shop"}});
  const Space bag = grid.create("bag", "id INTEGER, shop TEXT", {.distribute_by = {"shop"}});
  for (const Space& space : {orders, bag}) {
    Batch batch = space.batch();
    for (const Id id : from_to(1, 30)) {
      batch.put({{"id", id}, {"shop", "north"}}).put({{"id", id}, {"shop", "south"}});
    }
    run_all(batch);
    Browser north = space.take_browser("shop = 'north'");
    EXPECT_EQ(drain(north), from_to(1, 30));
  }
  EXPECT_EQ(id_of(orders.get({"south", 7})), 7);
}

CONTRACT_SUITE(Bags);

TEST_P(Bags, KeepDuplicatesUnderIdsOfTheirOwn) {
  const Space bag = grid.create("bag", "word TEXT");
  const Id first = bag.add({{"word", "echo"}});
  const Id second = bag.add({{"word", "echo"}});
  bag.put({{"word", "echo"}});
  EXPECT_NE(first, second);
  EXPECT_EQ(bag.count("word = 'echo'"), 3U);

  const Entry entry = bag.get_any({"_id = ?", second}).value();
  EXPECT_EQ(entry.key(), Key{second});
  EXPECT_EQ(entry.tuple(), (Tuple{{"word", "echo"}}));
  EXPECT_TRUE(bag.take(first));
  EXPECT_FALSE(bag.get(first));
  EXPECT_TRUE(bag.get(second));
}

TEST_P(Bags, NeverGiveAnIdTwice) {
  const Space bag = grid.create("bag", "word TEXT");
  std::set<Id> ids;
  for (int round = 0; round < 3; ++round) {
    Batch batch = bag.batch();
    for (int added = 0; added < 200; ++added) batch.put({{"word", "echo"}});
    for (const Result& result : run_all(batch)) ids.insert(result.id);
    EXPECT_EQ(bag.clear(), 200U);
  }
  EXPECT_EQ(ids.size(), 600U);
}

TEST_P(Bags, AreUpdatedAndComparedById) {
  const Space bag = grid.create("bag", "size INTEGER");
  const Id id = bag.add({{"size", 1}});
  const Entry updated = bag.update(id, {.add = {{"size", 1}}}).value();
  EXPECT_EQ(updated.tuple().get<int>("size"), 2);
  EXPECT_TRUE(bag.compare_and_put(updated.version(), {{"_id", id}, {"size", 3}}));
  EXPECT_FALSE(bag.compare_and_take({{"_id", id}, {"size", 2}}));
  EXPECT_EQ(bag.count(), 1U);
  EXPECT_TRUE(bag.compare_and_take({{"_id", id}, {"size", 3}}));
  EXPECT_ERROR(invalid_argument, "bag", bag.update(id, {.set = {{"size", 1}}, .create = true}));
  EXPECT_EQ(bag.count(), 0U);
}

TEST_P(Bags, RefuseAnUpdateOfWhatTheyAreDistributedBy) {
  const Space bag = grid.create("bag", "shop TEXT, size INTEGER", {.distribute_by = {"shop"}});
  const Id id = bag.add({{"shop", "north"}, {"size", 1}});
  const Version version = bag.update(id, {.set = {{"size", 2}}}).value().version();
  EXPECT_ERROR(invalid_tuple, "shop", bag.update(id, {.set = {{"shop", "south"}}}));
  EXPECT_ERROR(invalid_tuple, "shop", bag.compare_and_put(version, {{"_id", id}, {"shop", "x"}}));
  EXPECT_EQ(bag.get(id).value().tuple(), (Tuple{{"shop", "north"}, {"size", 2}}));
}

TEST_P(Bags, AloneTakeAdd) {
  EXPECT_ERROR(invalid_argument, "bag", items.add(Item{1}));
  EXPECT_EQ(items.count(), 0U);
}

}  // namespace
}  // namespace tuplegrid::test
