#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(ByKey);

TEST_P(ByKey, GetReadsAndTakeRemovesTheLatestPut) {
  EXPECT_FALSE(items.get(1));
  items.put(Item{1, 5});
  const Version version = items.put(Item{1, 6, "red"});
  for (const auto& entry : {items.get(1), items.take(1)}) {
    EXPECT_EQ(item_of(entry), (Item{1, 6, "red"}));
    EXPECT_EQ(entry->key(), Key{1});
    EXPECT_EQ(entry->version(), version);
    EXPECT_EQ(entry->deliveries(), 0U);
  }
  EXPECT_FALSE(items.get(1));
  EXPECT_FALSE(items.take(1));
}

TEST_P(ByKey, AVersionRisesAlsoAcrossATake) {
  const Version first = items.put(Item{1});
  const Version second = items.put(Item{1});
  items.take(1);
  EXPECT_GT(first, 0U);
  EXPECT_GT(second, first);
  EXPECT_GT(items.put(Item{1}), second);
  EXPECT_FALSE(items.compare_and_put(second, Item{1, 9}));
}

TEST_P(ByKey, UpdateSetsSomeFieldsAndAddsToOthers) {
  const Version version = items.put(Item{1, 5, "red"});
  const auto entry =
      items.update(1, {.set = {{"colour", nullptr}}, .add = {{"size", -7}, {"weight", 2}}});
  EXPECT_EQ(item_of(entry), (Item{1, -2, std::nullopt, 2.0}));
  EXPECT_GT(entry->version(), version);
  EXPECT_EQ(items.get(1).value().tuple(), entry->tuple());
}

TEST_P(ByKey, UpdateCreatesOnlyWhenAsked) {
  EXPECT_FALSE(items.update(1, {.add = {{"size", 2}}}));
  EXPECT_EQ(items.count(), 0U);
  EXPECT_EQ(item_of(items.update(1, {.add = {{"size", 2}}, .create = true})), (Item{1, 2}));
  EXPECT_EQ(item_of(items.update(1, {.add = {{"size", 2}}, .create = true})), (Item{1, 4}));
}

TEST_P(ByKey, AnUpdateThatMakesNoSenseChangesNothing) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Item item{1, std::numeric_limits<std::int64_t>::max(), "red", infinity};
  const Version version = items.put(item);
  EXPECT_ERROR(invalid_tuple, "size", items.update(1, {{{"colour", "blue"}}, {{"size", 1}}}));
  EXPECT_ERROR(invalid_tuple, "size", items.update(1, {.add = {{"size", -0.5}}}));
  EXPECT_ERROR(invalid_tuple, "weight", items.update(1, {.add = {{"weight", -infinity}}}));
  EXPECT_ERROR(invalid_tuple, "colour", items.update(1, {.add = {{"colour", "dish"}}}));
  EXPECT_ERROR(invalid_tuple, "id", items.update(1, {.set = {{"id", 2}}}));
  EXPECT_ERROR(invalid_tuple, "id", items.update(1, {.add = {{"id", 1}}}));
  EXPECT_EQ(matching(items), Ids{1});
  EXPECT_EQ(item_of(items.get(1)), item);
  EXPECT_EQ(items.get(1)->version(), version);
}

TEST_P(ByKey, PutIfAbsentKeepsWhatIsThere) {
  const Version version = items.put_if_absent(Item{1, 5}).value();
  EXPECT_FALSE(items.put_if_absent(Item{1, 6}));
  EXPECT_EQ(item_of(items.get(1)), (Item{1, 5}));
  EXPECT_EQ(items.get(1)->version(), version);
}

TEST_P(ByKey, ComparesByVersion) {
  EXPECT_FALSE(items.compare_and_put(Version{1}, Item{1}));
  const Version first = items.put(Item{1, 5});
  EXPECT_FALSE(items.compare_and_put(Version{0}, Item{1}));
  EXPECT_FALSE(items.compare_and_take(1, Version{0}));
  const Version second = items.compare_and_put(first, Item{1, 6}).value();
  EXPECT_FALSE(items.compare_and_put(first, Item{1, 7}));
  EXPECT_FALSE(items.compare_and_take(1, first));
  EXPECT_EQ(item_of(items.compare_and_take(1, second)), (Item{1, 6}));
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(ByKey, ComparesByTheWholeValue) {
  items.put(Item{1, 5, "red", 0.0});
  EXPECT_FALSE(items.compare_and_put(Item{1, 5}, Item{1, 6}));
  EXPECT_TRUE(items.compare_and_put(Item{1, 5, "red", -0.0}, Item{1, 6}));
  EXPECT_FALSE(items.compare_and_take(Item{1, 6, ""}));
  EXPECT_EQ(item_of(items.compare_and_take({{"size", 6}, {"id", 1}})), (Item{1, 6}));
  EXPECT_FALSE(items.compare_and_put(Item{1, 6}, Item{1, 7}));
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(ByKey, GetTakeAndLockWaitForTheKeyToAppear) {
  Background getter([&] { EXPECT_EQ(item_of(items.get(1, forever)), (Item{1, 1})); });
  Background taker([&] { EXPECT_EQ(item_of(items.take(2, patience)), (Item{2, 2})); });
  Background locker(
      [&] { EXPECT_EQ(id_of(items.lock(3, {.timeout = patience, .wait_for_entry = true})), 3); });
  fill(items, 4, 20);
  EXPECT_TRUE(getter.is_waiting() && taker.is_waiting(0s) && locker.is_waiting(0s));
  fill(items, 1, 3);
  for (Background* wait : {&getter, &taker, &locker}) wait->join();
  EXPECT_EQ(matching(items, "id <= 3"), (Ids{1, 3}));
}

TEST_P(ByKey, AWaitThatTimedOutLeavesNothingBehind) {
  const auto start = Clock::now();
  EXPECT_FALSE(items.get(1, moment));
  EXPECT_FALSE(items.take(1, moment));
  EXPECT_FALSE(items.lock(1, {.timeout = moment, .wait_for_entry = true}));
  EXPECT_GE(Clock::now() - start, 3 * moment);
  items.put(Item{1});
  EXPECT_EQ(id_of(items.lock(1, {.timeout = no_wait})), 1);
}

TEST_P(ByKey, WaitersAreServedInOrderOfArrival) {
  const Mailbox<Results> taken;
  Batch takes = items.batch();
  for (int waiter = 0; waiter < 3; ++waiter) takes.take(1, patience);
  takes.run(taken);
  ASSERT_FALSE(taken.has_mail());
  for (const int size : {10, 20, 30}) {
    items.put(Item{1, size});
    ASSERT_TRUE(eventually([&] { return !items.get(1); }));
  }
  const Results results = taken.next();
  for (const int at : {0, 1, 2}) EXPECT_EQ(item_of(results.at(at).entry).size, 10 * (at + 1));
}

TEST_P(ByKey, ConcurrentUpdatesAndComparesLoseNothing) {
  fill(items, 1, 2);
  std::atomic<int> firsts = 0;
  in_parallel(4, [&](int) {
    for (Id round = 100; round < 130; ++round) {
      items.update(1, {.add = {{"size", 1}}});
      firsts += items.put_if_absent(Item{round}) ? 1 : 0;
      std::optional<Entry> seen;
      do {
        seen = items.get(2);
      } while (!items.compare_and_put(seen->version(), Item{2, *item_of(seen).size + 1}));
    }
  });
  EXPECT_EQ(item_of(items.get(1)).size, 1 + 120);
  EXPECT_EQ(item_of(items.get(2)).size, 2 + 120);
  EXPECT_EQ(firsts, 30);
}

TEST_P(ByKey, AReadSeesEveryWriteThatWasAcknowledgedBeforeIt) {
  const Grid other = deployment->connect();
  const Space theirs = other.space("items");
  std::atomic<Version> acknowledged = items.put(Item{1});
  Background writer([&] {
    for (int size = 0; size < 200; ++size) acknowledged = theirs.put(Item{1, size});
  });
  for (Version seen = 0; writer.is_waiting(0s);) {
    const Version least = std::max(seen, acknowledged.load());
    seen = items.get(1).value().version();
    ASSERT_GE(seen, least);
  }
  writer.join();
  EXPECT_EQ(items.get(1).value().version(), acknowledged);
}

CONTRACT_SUITE(Batches);

TEST_P(Batches, GiveAResultForEachOperationInOrder) {
  const Version version = items.put(Item{2, 2});
  Batch batch = items.batch();
  batch.put(Item{1, 1}).put_if_absent(Item{1, 9}).update(1, {.add = {{"size", 1}}}).get(1);
  batch.compare_and_put(Item{1, 2}, Item{1, 3}).compare_and_take(Item{1, 3}).take(1);
  batch.compare_and_put(version, Item{2, 4}).compare_and_take(2, version).lock(2);
  EXPECT_EQ(batch.size(), 10U);
  Results results = run_all(batch);
  EXPECT_EQ(batch.size(), 0U);

  Lines outcomes;
  for (const Result& result : results) {
    outcomes.push_back((result.version > 0 ? "wrote" : "-") +
                       (result.entry ? " " + to_text(result.entry->tuple()["size"]) : ""));
  }
  outcomes.pop_back();
  EXPECT_EQ(outcomes,
            (Lines{"wrote", "-", "wrote 2", "- 2", "wrote", "wrote 3", "-", "wrote", "-"}));
  EXPECT_EQ(item_of(results.back().lock.value().entry()), (Item{2, 4}));
  run_all(batch.complete(std::move(*results.back().lock)));
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Batches, GoOnPastABadOperation) {
  const Results results =
      items.batch().put(Item{1}).put({{"id", 2}, {"size", "big"}}).get("x").put(Item{3}).run();
  ASSERT_EQ(results.size(), 4U);
  EXPECT_TRUE(is_error(results[1].error, ErrorCode::invalid_tuple, "size"));
  EXPECT_TRUE(is_error(results[2].error, ErrorCode::invalid_tuple, "id"));
  EXPECT_EQ(results[3].version, items.get(3).value().version());
  EXPECT_EQ(matching(items), (Ids{1, 3}));
}

TEST_P(Batches, CopyTheirArgumentsAtOnce) {
  std::string colour = "a colour too long for a string to keep in place";
  const Item item{1, std::nullopt, colour};
  Batch batch = items.batch();
  batch.put({{"id", 1}, {"colour", colour}});
  colour.assign(colour.size(), 'x');
  run_all(batch);
  EXPECT_EQ(item_of(items.get(1)), item);
}

TEST_P(Batches, MayBeEmpty) {
  EXPECT_TRUE(items.batch().run().empty());
  const Mailbox<Results> done;
  items.batch().run(done);
  EXPECT_TRUE(done.next().empty());
}

TEST_P(Batches, MayBeLong) {
  constexpr Id count = 100'000;
  fill(items, 1, count);
  Batch batch = items.batch();
  for (Id id = count; id > 0; --id) batch.take(id);
  Id expected = count;
  for (const Result& result : run_all(batch)) ASSERT_EQ(id_of(result.entry), expected--);
  EXPECT_EQ(expected, 0);
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Batches, MayHoldMoreBytesThanATuple) {
  const std::string colour(default_max_tuple_bytes / 32, 'x');
  Batch batch = items.batch();
  for (const Id id : from_to(1, 40)) batch.put({{"id", id}, {"colour", colour}}).take(id);
  const Results results = run_all(batch);
  for (const Id id : from_to(1, 40)) {
    const Tuple& tuple = results.at(2 * id - 1).entry.value().tuple();
    EXPECT_TRUE(tuple == Tuple({{"id", id}, {"size", {}}, {"colour", colour}, {"weight", {}}}));
  }
}

TEST_P(Batches, CallBackOnAnotherThreadAndMayCallTheGridThere) {
  const Mailbox<std::thread::id> done;
  items.batch().put(Item{1}).run([space = items, done](const Results& results) {
    EXPECT_EQ(space.take(1).value().version(), results.at(0).version);
    space.batch().put(Item{2}).run([done](const Results&) { done(std::this_thread::get_id()); });
  });
  EXPECT_NE(done.next(), std::this_thread::get_id());
  EXPECT_EQ(matching(items), Ids{2});
}

TEST_P(Batches, ThatWaitDoNotHoldUpOthers) {
  const Mailbox<Results> waiting;
  const Mailbox<Results> quick;
  items.batch().take(1, patience).run(waiting);
  items.batch().put(Item{2}).run(quick);
  EXPECT_GT(quick.next().at(0).version, 0U);
  items.put(Item{1, 5});
  EXPECT_EQ(item_of(waiting.next().at(0).entry), (Item{1, 5}));
}

TEST_P(Batches, ThatWaitForEntriesNeverHoldBackTheOneThatPutsThem) {
  const Space blobs = grid.create("blobs", "id INTEGER PRIMARY KEY, data BLOB");
  const Mailbox<Results> waiting;
  // Together with its wait, this batch is more than callback forms may have under way.
  Batch batch = blobs.batch();
  for (int id = 1; id <= 5; ++id)
    batch.put({{"id", id}, {"data", Blob{std::string(13 << 20, 'x')}}});
  batch.get(0, forever).run(waiting);
  blobs.batch().put({{"id", 0}}).run([](const Results&) {});
  EXPECT_TRUE(waiting.next().back().entry);
}

TEST_P(Batches, AndBlockingCallsOfOneThreadWriteAKeyInTheOrderIssued) {
  EventBrowser events = items.event_browser();
  for (int size = 1; size <= 300; ++size) {
    if (size % 5 == 0) {
      items.put(Item{1, size});
    } else {
      items.batch().put(Item{1, size}).run([](const Results&) {});
    }
  }
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  for (int size = 1; size <= 300; ++size) {
    ASSERT_EQ(item_of(events.next(patience).value().entry).size, size);
  }
}

}  // namespace
}  // namespace tuplegrid::test
