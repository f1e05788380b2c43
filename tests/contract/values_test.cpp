#include <cmath>

#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Values);

using namespace std::string_literals;
using Limits = std::numeric_limits<std::int64_t>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::string_view every_type =
    "id INTEGER PRIMARY KEY, flag BOOLEAN, whole INTEGER, part DOUBLE, words TEXT, bytes BLOB, "
    "born DATE, seen TIMESTAMP, extra JSON";

struct Everything {
  Id id = 0;
  bool flag = false;
  std::int64_t whole = 0;
  double part = 0;
  std::string words;
  Blob bytes;
  Date born;
  Timestamp seen;
  Json extra;
  bool operator==(const Everything&) const = default;
};
TUPLEGRID_RECORD(Everything, id, flag, whole, part, words, bytes, born, seen, extra)

TEST_P(Values, OfEveryTypeComeBackAsTheyWerePut) {
  const Space space = grid.create("all", every_type);
  const Date first_day = 1y / 1 / 1;
  const Date last_day = 9999y / 12 / 31;
  const Everything lowest{1,    false,     Limits::min(), -infinity, "",
                          {""}, first_day, first_day,     {"0"}};
  const Everything highest{2,
                           true,
                           Limits::max(),
                           0.1,
                           "Émile\0\n😀"s,
                           {"\xff\0\x80"s},
                           last_day,
                           last_day + 24h - 1us,
                           {R"({"a":[1,null]})"}};
  for (const Everything& record : {lowest, highest}) {
    space.put(record);
    const Tuple tuple = space.get(record.id).value().tuple();
    EXPECT_EQ(tuple, Tuple(record));
    EXPECT_TRUE(tuple.as<Everything>() == record);
  }
}

TEST_P(Values, LeftOutAreNullAndComeInTheDeclaredOrder) {
  items.put(Item{1, 5, "red", 0.5});
  items.put({{"colour", "blue"}, {"size", nullptr}, {"id", 1}});
  EXPECT_EQ(to_json(items.get(1).value().tuple()),
            R"({"id":1,"size":null,"colour":"blue","weight":null})");
}

TEST_P(Values, SpeltAsTextFitDatesTimestampsAndJson) {
  const Space space = grid.create("all", every_type);
  space.put(
      {{"id", 1}, {"born", "2024-02-29"}, {"seen", "2024-03-01T01:30:00+02:00"}, {"extra", "[1]"}});
  const Tuple tuple = space.get(1).value().tuple();
  const Date leap_day = 2024y / 2 / 29;
  EXPECT_EQ(tuple["born"], ValueView(leap_day));
  EXPECT_EQ(tuple["seen"], ValueView(leap_day + 23h + 30min));
  EXPECT_EQ(tuple.get<Json>("extra").text, "[1]");
}

TEST_P(Values, ThatDoNotFitAreRefusedAndChangeNothing) {
  const Space space = grid.create("all", every_type);
  const Version version = space.put({{"id", 1}, {"whole", 7}});
  const std::vector<std::pair<const char*, Value>> misfits = {
      {"flag", 1},      {"whole", "7"},         {"whole", 7.5},
      {"whole", true},  {"part", std::nan("")}, {"part", (std::int64_t{1} << 53) + 1},
      {"words", 7},     {"words", "caf\xe9"},   {"words", "a surrogate \xed\xa0\x80"},
      {"bytes", 7},     {"born", "2023-02-29"}, {"born", Date(10000y / 1 / 1)},
      {"seen", "noon"}, {"extra", "{"},         {"extra", Json{"[1,]"}},
      {"nowhere", 1}};
  for (const auto& [name, value] : misfits) {
    const Tuple tuple{{"id", 1}, {name, value}};
    EXPECT_ERROR(invalid_tuple, name, space.check(tuple));
    EXPECT_ERROR(invalid_tuple, name, space.put(tuple));
    EXPECT_ERROR(invalid_tuple, name, space.compare_and_put(version, tuple));
    EXPECT_ERROR(invalid_tuple, name,
                 space.update(1, {.set = {{"whole", 8}}, .add = {{name, "x"}}}));
    EXPECT_ERROR(invalid_tuple, name, space.update(1, {.set = {{name, value}}}));
  }
  space.check({{"id", 2}});
  EXPECT_EQ(matching(space), Ids{1});
  EXPECT_EQ(space.get(1).value().version(), version);
}

TEST_P(Values, ThatAreRequiredMustBeThere) {
  const Space space = grid.create("people", "id INTEGER PRIMARY KEY, name TEXT NOT NULL");
  space.put({{"id", 1}, {"name", "Ada"}});
  EXPECT_ERROR(invalid_tuple, "name", space.put({{"id", 1}}));
  EXPECT_ERROR(invalid_tuple, "name", space.put({{"id", 1}, {"name", nullptr}}));
  EXPECT_ERROR(invalid_tuple, "id", space.put({{"name", "Bo"}}));
  EXPECT_ERROR(invalid_tuple, "name", space.put({{"id", 1}, {"name", "Bo"}, {"NAME", "Cy"}}));
  EXPECT_ERROR(invalid_tuple, "name", space.update(1, {.set = {{"name", nullptr}}}));
  EXPECT_ERROR(invalid_tuple, "name", space.update(2, {.create = true}));
  EXPECT_EQ(space.count(), 1U);
  EXPECT_EQ(space.count("name = 'Ada'"), 1U);
}

TEST_P(Values, WidenFromIntegerToDoubleWhereThatIsExact) {
  items.put({{"id", 1}, {"weight", std::int64_t{1} << 60}});
  const Tuple tuple = items.get(1).value().tuple();
  EXPECT_EQ(tuple["weight"].type(), Type::real);
  EXPECT_EQ(tuple.get<double>("weight"), 0x1p60);
}

TEST_P(Values, InJsonHaveNoNulForAFilterToStopAt) {
  const Space documents = grid.create("documents", "body JSON");
  EXPECT_ERROR(invalid_tuple, "u0000", documents.put({{"body", R"({"p":"a\u0000b"})"}}));
  documents.put({{"body", R"({"p":"a\\u0000b"})"}});
  EXPECT_EQ(documents.count("body ->> 'p' = 'a'"), 0U);
  EXPECT_EQ(documents.count(R"(body ->> 'p' = 'a\u0000b')"), 1U);
}

TEST_P(Values, BothZerosAreOneKey) {
  const Space space = grid.create("points", "x DOUBLE PRIMARY KEY, id INTEGER");
  space.put({{"x", 0.0}, {"id", 1}});
  space.put({{"x", -0.0}, {"id", 2}});
  EXPECT_EQ(matching(space), Ids{2});
  EXPECT_EQ(id_of(space.get(0)), 2);
  EXPECT_EQ(id_of(space.take(-0.0)), 2);
}

TEST_P(Values, OfEveryTypeButJsonServeAsKeys) {
  const Space space = grid.create(
      "keys", "a BOOLEAN, b TEXT, c BLOB, d DATE, e TIMESTAMP, PRIMARY KEY (e, d, c, b, a)");
  const Date day = 1969y / 7 / 20;
  const Key key{day + 1us, day, Blob{"\0"s}, "", true};
  space.put({{"a", key[4]}, {"b", key[3]}, {"c", key[2]}, {"d", key[1]}, {"e", key[0]}});
  EXPECT_EQ(space.get(key).value().key(), key);
  EXPECT_FALSE(space.get({key[0], key[1], key[2], key[3], false}));
  EXPECT_ERROR(invalid_definition, "JSON", grid.create("bad", "a JSON PRIMARY KEY"));
}

TEST_P(Values, OfACompositeKeyDoNotRunTogether) {
  const Space space = grid.create("pairs", "a TEXT, b TEXT, id INTEGER, PRIMARY KEY (a, b)");
  const std::vector<Key> keys = {{"ab", "c"}, {"a", "bc"}, {"a\0"s, "b"}, {"a", "\0b"s}};
  for (const Id id : from_to(0, 3)) space.put({{"a", keys[id][0]}, {"b", keys[id][1]}, {"id", id}});
  for (const Id id : from_to(0, 3)) EXPECT_EQ(id_of(space.get(keys[id])), id);
}

TEST_P(Values, ThatCannotBeTheKeyAreRefused) {
  EXPECT_ERROR(invalid_tuple, "id", items.get("one"));
  EXPECT_ERROR(invalid_tuple, "id", items.take(nullptr));
  EXPECT_ERROR(invalid_tuple, "key", items.get({1, 2}));
  EXPECT_ERROR(invalid_tuple, "key", items.lock(Key{}));
}

TEST_P(Values, OfAnySizeUpToTheLimitGoEveryWay) {
  EventBrowser events = items.event_browser({}, {.scope = TimeScope::new_entries});
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  for (const std::size_t size : {240, 250, 65'500, 65'536, 5'000'000}) {
    const Item item{1, size, std::string(size, 'x') + "end"};
    items.put(item);
    EXPECT_TRUE(item_of(items.get(1)) == item);
    EXPECT_TRUE(item_of(items.query("colour LIKE '%end'").next()) == item);
    EXPECT_TRUE(item_of(items.take_browser().next()) == item);
    EXPECT_TRUE(item_of(events.next(patience).value().entry) == item);
    EXPECT_EQ(events.next(patience).value().kind, EventKind::take);
  }
}

TEST_P(Values, StopAtTheLimitOfATuple) {
  const std::string text(default_max_tuple_bytes, 'x');
  const std::string_view fitting = std::string_view(text).substr(100);
  items.put({{"id", 1}, {"colour", fitting}});
  EXPECT_ERROR(too_large, "64 MiB", items.put({{"id", 1}, {"colour", text}}));
  grid.alter("items", {.add_fields = "note TEXT"});
  EXPECT_ERROR(too_large, "64 MiB", items.update(1, {.set = {{"note", std::string(200, 'x')}}}));
  EXPECT_TRUE(items.take(1).value().tuple().get<std::string_view>("colour") == fitting);
}

}  // namespace
}  // namespace tuplegrid::test
