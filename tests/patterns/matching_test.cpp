// Linda and blob spaces.

#include <cmath>

#include "tests/patterns/child.h"
#include "tuplegrid/patterns/blob_space.h"
#include "tuplegrid/patterns/linda.h"

namespace tuplegrid::test {
namespace {

using namespace patterns;

CONTRACT_SUITE(LindaSpace);
CONTRACT_SUITE_ON(LindaProcesses, deployments_with_an_address());
CONTRACT_SUITE(Blobs);
CONTRACT_SUITE_ON(BlobProcesses, deployments_with_an_address());

const Match any_integer = Match::any(Type::integer);
const Match any_text = Match::any(Type::text);

Ids column_of(const std::vector<Values>& tuples, std::size_t position) {
  Ids numbers;
  for (const Values& tuple : tuples) numbers.push_back(tuple[position].as<Id>());
  return sorted(numbers);
}

TEST_P(LindaSpace, KeepsDuplicatesAndTellsLengthsTypesAndNamesApart) {
  const Linda linda(grid);
  for (const Values& tuple : {Values{"a", 1}, {"a", 1}, {"a", 1.0}, {"a", 1, 2}})
    linda.write(tuple);
  EXPECT_FALSE(Linda(grid, "other").read({"a", 1}, no_wait));
  EXPECT_EQ(linda.read({"a", 1}), Values({"a", 1}));
  EXPECT_TRUE(linda.take({"a", 1}, no_wait));
  EXPECT_TRUE(linda.take({any_text, any_integer}, no_wait));
  EXPECT_FALSE(linda.take({"a", 1}, moment));
  EXPECT_FALSE(linda.read({"a", 1}, moment));
  EXPECT_EQ(linda.take({"a", 1.0}).value()[1].type(), Type::real);
  EXPECT_EQ(linda.take({"a", any_integer, any_integer}), Values({"a", 1, 2}));
}

TEST_P(LindaSpace, MatchesAValueOfEachType) {
  const Linda linda(grid);
  const Date day{std::chrono::days(19000)};
  const Values tuple{
      nullptr,    true, 7, 2.5, "it's", Blob{std::string("\0\xff", 2)}, day, Timestamp(day) + 1us,
      Json{"[1]"}};
  linda.write(tuple);
  Template wildcards;
  for (const Value& value : tuple) wildcards.push_back(Match::any(value.type()));
  EXPECT_EQ(linda.read(wildcards, no_wait), tuple);
  EXPECT_EQ(linda.take(Template(tuple.begin(), tuple.end()), no_wait), tuple);
}

TEST_P(LindaSpace, MatchesRangesAndRegularExpressions) {
  const Linda linda(grid);
  for (int number = 1; number <= 12; ++number) linda.write({fmt::format("n{}", number), number});
  EXPECT_EQ(column_of(linda.read_all({any_text, Match::between(3, 5)}), 1), from_to(3, 5));
  EXPECT_EQ(column_of(linda.read_all({any_text, Match::between({}, 2)}), 1), from_to(1, 2));
  EXPECT_EQ(column_of(linda.read_all({Match::regex("^n1"), Match::between(2, {})}), 1),
            from_to(10, 12));
  EXPECT_EQ(linda.take({Match::regex("7$"), any_integer}), Values({"n7", 7}));
  EXPECT_EQ(linda.take({any_text, Match::between(7, 8)}), Values({"n8", 8}));
  EXPECT_FALSE(linda.take({any_text, Match::between(7, 7)}, no_wait));
}

TEST_P(LindaSpace, GivesATupleToOneOfThoseWhoAskForItAtOnce) {
  for (const Id job : from_to(1, 40)) Linda(grid).write({"job", job});
  std::atomic<int> taken = 0;
  in_parallel(3, [&](int) {
    const Linda linda(grid);
    for (const Id job : from_to(1, 40)) taken += linda.take({"job", job}, no_wait) ? 1 : 0;
  });
  EXPECT_EQ(taken, 40);
}

TEST_P(LindaSpace, WakesThoseWhoWaitForATupleOfANewSignature) {
  const Linda linda(grid);
  Background reader([&] { EXPECT_EQ(linda.read({"go", any_integer}), Values({"go", 1})); });
  Background taker([&] { EXPECT_EQ(linda.take({"stop"}), Values{"stop"}); });
  EXPECT_TRUE(reader.is_waiting() && taker.is_waiting());
  linda.write({"go", 1});
  linda.write({"stop"});
  reader.join();
  taker.join();
}

TEST_P(LindaSpace, NotifiesOfWritesTakesAndTheEndOfALife) {
  const Linda linda(grid);
  linda.write({"job", 0});
  const Mailbox<std::string> notices;
  const Listener listener =
      linda.notify({"job", any_integer}, [=](EventKind kind, const Values& tuple) {
        notices(fmt::format("{} {}", to_string(kind), to_json(tuple)));
      });
  linda.write({"other", 1});
  linda.take({"job", 0});
  EXPECT_EQ(notices.next(), R"(take ["job",0])");
  linda.write({"job", 2}, moment);
  EXPECT_EQ(notices.next(), R"(put ["job",2])");
  EXPECT_EQ(notices.next(), R"(expire ["job",2])");
  EXPECT_FALSE(linda.read({"job", 2}, no_wait));
}

TEST_P(LindaSpace, IndexesThePositionsThatTemplatesPin) {
  const Linda linda(grid);
  for (int cell = 0; cell < 100; ++cell) linda.write({cell / 10, cell % 10, "x"});
  for (const int row : {2, 3}) EXPECT_TRUE(linda.read({row, 4, any_text}, no_wait));
  const Space bag = grid.space("linda:default:iit");
  EXPECT_TRUE(eventually([&] {
    return bag.explain("f0 = 3 AND f1 = 4").find("index on (f0, f1), 1 row") != std::string::npos;
  }));
  EXPECT_TRUE(Linda(grid).take({3, 4, any_text}, no_wait));
  EXPECT_EQ(bag.definition().options.indexes.size(), 1);
}

TEST_P(LindaSpace, GivesABagSixteenIndexesAtMost) {
  const Linda linda(grid);
  linda.write(Values(5, 1));
  for (int pinned = 1; pinned <= 18; ++pinned) {
    Template wanted;
    for (int at = 0; at < 5; ++at) wanted.push_back((pinned >> at & 1) != 0 ? 1 : any_integer);
    for (int turn = 0; turn < 2; ++turn) EXPECT_TRUE(linda.read(wanted, no_wait));
  }
  EXPECT_EQ(grid.space("linda:default:iiiii").definition().options.indexes.size(), 16);
}

TEST_P(LindaSpace, RefusesWhatMakesNoSense) {
  const Linda linda(grid);
  linda.write({1});
  EXPECT_ERROR(invalid_argument, "1 to 64", linda.write({}));
  EXPECT_ERROR(invalid_argument, "not 65", linda.take(Template(65, any_text)));
  EXPECT_ERROR(invalid_argument, "INTEGER and DOUBLE", Match::between(1, 2.0));
  EXPECT_ERROR(invalid_filter, "", linda.take({Match::regex("(")}));
  EXPECT_ERROR(invalid_tuple, "NaN", linda.write({std::nan("")}));
  EXPECT_ERROR(definition_conflict, "", Linda(grid, "default", {.is_volatile = true}).write({1}));
  EXPECT_ERROR(invalid_argument, "56 bytes", Linda(grid, std::string(57, 'n')));
  Linda(grid, std::string(56, 'n')).write(Values(64, 1));
}

const Role linda_worker([](const Grid& grid, const std::string&) {
  const Linda linda(grid);
  while (const auto job = linda.take({"job", any_integer}, no_wait))
    linda.write({"done", (*job)[1]});
});

TEST_P(LindaProcesses, EachTupleGoesToOneTaker) {
  const Linda linda(grid);
  for (const Id job : from_to(1, 150)) linda.write({"job", job});
  in_processes(*deployment, linda_worker, 3);
  EXPECT_EQ(column_of(linda.read_all({"done", any_integer}), 1), from_to(1, 150));
}

const Role linda_waiter(
    [](const Grid& grid, const std::string&) {
      const Linda linda(grid);
      Background waiter([&] { linda.take({"prize"}); });
      grid.space("items").put(Item{1}, {.ephemeral = true});
      if (waiter.is_waiting()) hold_until_killed();
    },
    short_session);

TEST_P(LindaProcesses, AKilledWaiterIsGivenNothing) {
  Child victim(*deployment, linda_waiter);
  victim.await_ready();
  victim.kill();
  ASSERT_TRUE(eventually([&] { return !items.get(1); }));
  Linda(grid).write({"prize"});
  EXPECT_TRUE(Linda(grid).take({"prize"}, patience));
}

std::string drain(const BlobSpace& blobs, const Filter& selector = {}) {
  std::string bytes;
  while (const std::optional<BlobItem> blob = blobs.take(selector)) bytes += blob->bytes;
  return bytes;
}

TEST_P(Blobs, ComeBackWholeAndOldestFirst) {
  const BlobSpace blobs(grid, "mail");
  const std::string bytes("\0\xff\n", 3);
  const Tuple properties{{"To", "Zoë \"Z\"\\"}, {"size", 7}, {"ratio", 2.0}, {"it's.new", true}};
  blobs.put(bytes, properties);
  for (const char letter : std::string_view("abcdefgh")) blobs.put({&letter, 1});
  blobs.put("");
  EXPECT_EQ(blobs.count(BlobSpace::having(properties)), 1);
  const BlobItem first = blobs.take().value();
  EXPECT_EQ(first.bytes, bytes);
  EXPECT_EQ(first.properties, properties);
  EXPECT_EQ(first.properties["ratio"].type(), Type::real);
  EXPECT_EQ(drain(blobs), "abcdefgh");
  EXPECT_EQ(blobs.count(), 0);
}

TEST_P(Blobs, SelectorsAgreeWithAndWithoutIndexes) {
  const std::vector<std::pair<Filter, std::string>> cases{
      {"size > 1", "bc"},
      {"NOT (size > 1)", "a"},
      {"size IS NULL", "d"},
      {"never_set IS NULL AND never_set2 IS NULL", "abcd"},
      {"never_set <> 1", ""},
      {{"Colour = ? AND \"SIZE\" BETWEEN 1 AND 2e0", "red"}, "a"},
      {"colour IN ('size', 'red') OR urgent", "acd"},
      {"urgent = TRUE -- it's size\n", "d"},
      {"UPPER(colour) LIKE 'B%' /* ' */ AND size + 1. = 3", "b"},
      {"CAST(size AS DOUBLE PRECISION) / 2 = 1.5", "c"},
      {"CASE WHEN bytes IS NULL THEN size ELSE 0 END = 2", "b"},
      {"EXTRACT(YEAR FROM DATE '2001-02-03') = 2000 + size", "a"},
      {"\"from\" = 'it''s me'", "d"},
      {BlobSpace::having({{"colour", "red"}, {"size", 3}}), "c"},
      {BlobSpace::having({{"colour", nullptr}}), "d"}};
  const BlobOptions indexed{.indexed = {{"Colour", Type::text}, {"size", Type::integer}}};
  for (const BlobSpace& blobs : {BlobSpace(grid, "plain"), BlobSpace(grid, "indexed", indexed)}) {
    for (const auto& [selector, expected] : cases) {
      blobs.put("a", {{"colour", "red"}, {"size", 1}});
      blobs.put("b", {{"COLOUR", "blue"}, {"size", 2}});
      blobs.put("c", {{"colour", "red"}, {"size", 3}});
      blobs.put("d", {{"urgent", true}, {"from", "it's me"}, {"size", nullptr}});
      EXPECT_EQ(drain(blobs, selector), expected) << blobs.name() << ": " << selector.text;
      blobs.space().clear();
    }
  }
  EXPECT_NE(grid.space("blobs:indexed").explain(R"("property size" = 1)").find("index on"),
            std::string::npos);
}

TEST_P(Blobs, ATakerWaitsForAPropertyThatNoBlobHasHad) {
  const BlobSpace blobs(grid, "mail");
  EXPECT_FALSE(blobs.take("novel = 1", moment));
  Background taker([&] { EXPECT_EQ(blobs.take("novel = 1", patience).value().bytes, "yes"); });
  blobs.put("no");
  EXPECT_TRUE(taker.is_waiting());
  blobs.put("yes", {{"novel", 1}});
  taker.join();
}

TEST_P(Blobs, SpacesAreFoundByNameLabelAndDurability) {
  BlobSpace(grid, "a", {.indexed = {{"n", Type::integer}}, .labels = {{"team", "x"}}})
      .put("kept", {{"n", 1}});
  const BlobSpace b(grid, "b", {.is_volatile = true, .labels = {{"team", "x"}}});
  const BlobSpace c(grid, "c");
  const auto found = [&](const BlobSearch& search) {
    std::string names;
    for (const BlobSpace& blobs : BlobSpace::find(grid, search)) names += blobs.name();
    return names;
  };
  EXPECT_EQ(found({}), "abc");
  EXPECT_EQ(found({.labels = {{"team", "x"}}}), "ab");
  EXPECT_EQ(found({.is_volatile = false}), "ac");
  EXPECT_EQ(found({.name = "b", .is_volatile = false}), "");
  EXPECT_EQ(drain(BlobSpace::find(grid, {.name = "a"}).at(0), "n = 1"), "kept");
}

TEST_P(Blobs, RefuseWhatMakesNoSense) {
  const BlobSpace blobs(grid, "mail", {.indexed = {{"size", Type::integer}}});
  EXPECT_ERROR(invalid_tuple, "size", blobs.put("", {{"size", "big"}}));
  EXPECT_ERROR(invalid_tuple, "twice", blobs.put("", {{"a", 1}, {"A", 2}}));
  EXPECT_ERROR(invalid_tuple, "NaN", blobs.put("", {{"a", std::nan("")}}));
  EXPECT_ERROR(invalid_tuple, "NUL", blobs.put("", {{"a", std::string("a\0b", 3)}}));
  EXPECT_ERROR(invalid_tuple, "BLOB", blobs.put("", {{"a", Blob{}}}));
  EXPECT_ERROR(invalid_tuple, "", blobs.put("", {{"a", "\xff"}}));
  EXPECT_ERROR(invalid_filter, "double quote", BlobSpace::having({{"a\" OR \"b", 1}}));
  for (const char* selector : {"a =", "a = 'b", "\"a = 1", "a = 1; b", "a /* b", "a = 1) OR (b"}) {
    EXPECT_ERROR(invalid_filter, "was read as", blobs.take(selector));
  }
  EXPECT_ERROR(definition_conflict, "", BlobSpace(grid, "mail"));
  EXPECT_EQ(blobs.count(), 0);
}

const Role blob_sorter([](const Grid& grid, const std::string&) {
  const BlobSpace blobs(grid, "mail");
  while (const auto blob = blobs.take("n > 0")) {
    grid.space("items").update(blob->properties["n"], {.add = {{"size", 1}}, .create = true});
  }
});

const Role blob_writer([](const Grid& grid, const std::string&) {
  const BlobSpace blobs(grid, "mail");
  for (int number = 1;; ++number) {
    blobs.put(std::string(10'000, 'x'), {{"n", number}});
    if (number == 60) say_ready();
  }
});

TEST_P(BlobProcesses, EachBlobOfAKilledWriterGoesToOneTaker) {
  Child writer(*deployment, blob_writer);
  writer.await_ready();
  writer.kill();
  in_processes(*deployment, blob_sorter, 3);
  const Ids taken = matching(items);
  EXPECT_GE(taken.size(), 60);
  EXPECT_EQ(matching(items, "size = 1"), from_to(1, std::ssize(taken)));
}

}  // namespace
}  // namespace tuplegrid::test
