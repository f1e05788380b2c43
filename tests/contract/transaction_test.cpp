#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

constexpr TransactionOptions pessimistic{.pessimistic = true};
constexpr std::array both_kinds{TransactionOptions(), pessimistic};

const Update add_one{.add = {{"size", 1}}};

CONTRACT_SUITE(Transactions);

TEST_P(Transactions, SeeTheirOwnWritesAndShowNothingBeforeTheCommit) {
  const Space bag = grid.create("bag", "id INTEGER, size INTEGER");
  for (const TransactionOptions& kind : both_kinds) {
    items.clear();
    bag.clear();
    fill(items, 1, 3);
    const Id in_bag = bag.add({{"id", 1}, {"size", 1}});
    EventBrowser events = items.event_browser("id = 1", {.scope = TimeScope::new_entries});
    Transaction transaction = grid.transaction(kind);
    transaction.put(items, Item{1, 10});
    EXPECT_EQ(item_of(transaction.update(items, 1, add_one)).size, 11);
    EXPECT_EQ(item_of(transaction.get(items, 1)).size, 11);
    EXPECT_EQ(id_of(transaction.take(items, 2)), 2);
    EXPECT_FALSE(transaction.get(items, 2));
    EXPECT_FALSE(transaction.update(items, 4, add_one));
    EXPECT_TRUE(transaction.update(items, 5, {.add = {{"size", 5}}, .create = true}));
    transaction.put(items, Item{6});
    EXPECT_TRUE(transaction.take(items, 6));
    EXPECT_ERROR(invalid_tuple, "size", transaction.put(items, {{"id", 7}, {"size", "big"}}));
    transaction.update(bag, in_bag, add_one);
    for (int copy = 0; copy < 2; ++copy) transaction.put(bag, {{"id", 2}, {"size", 2}});
    EXPECT_EQ(matching(items, "size = id"), from_to(1, 3));
    EXPECT_EQ(bag.count(), 1U);
    EXPECT_EQ(next_events(events, 1), Lines{"synced"});
    EXPECT_FALSE(events.next(moment));

    transaction.commit();
    EXPECT_EQ(matching(items), (Ids{1, 3, 5}));
    EXPECT_EQ(matching(bag, "size = 2"), (Ids{1, 2, 2}));
    EXPECT_EQ(next_events(events, 1), Lines{"put 1=11 was 1"});
    EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = 3});
    EXPECT_ERROR(invalid_argument, "ended", transaction.get(items, 1));
    EXPECT_ERROR(invalid_argument, "ended", transaction.commit());
  }
}

TEST_P(Transactions, ThatEndWithoutACommitChangeNothing) {
  fill(items, 1, 2);
  for (const TransactionOptions& kind : both_kinds) {
    Transaction transaction = grid.transaction(kind);
    transaction.take(items, 1);
    transaction.roll_back();
    grid.transaction(kind).put(items, Item{2, 20});
    grid.transaction(kind).commit();
  }
  EXPECT_EQ(matching(items, "size = id"), (Ids{1, 2}));
  EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = 2});
}

TEST_P(Transactions, ConflictWithAnyWriteToWhatTheyRead) {
  const std::vector<std::function<void()>> rivals = {
      [&] { items.put(Item{1, 1}); },
      [&] { items.take(1); },
      [&] { items.put(items.take(1).value().tuple()); },
      [&] { items.put(Item{2}); },
  };
  for (const auto& rival : rivals) {
    items.put(Item{1, 1});
    Transaction transaction = grid.transaction();
    for (const Id id : from_to(10, 20)) transaction.put(items, Item{id});
    EXPECT_TRUE(transaction.get(items, 1));
    EXPECT_FALSE(transaction.get(items, 2));
    rival();
    EXPECT_ERROR(conflict, "of items was written", transaction.commit());
    EXPECT_EQ(items.count("id >= 10"), 0U);
  }
}

TEST_P(Transactions, MayWriteBlindlyAndReadButNotWriteWhatIsLocked) {
  fill(items, 1, 2);
  const Lock lock = items.lock(1).value();
  Transaction reader = grid.transaction();
  reader.get(items, 1);
  reader.put(items, Item{2, 20});
  items.put(Item{2, 10});
  reader.commit();
  Transaction writer = grid.transaction();
  writer.take(items, 2);
  writer.put(items, Item{1, 10});
  EXPECT_ERROR(conflict, "is locked", writer.commit());
  EXPECT_EQ(item_of(items.get(2)).size, 20);
}

TEST_P(Transactions, ThatArePessimisticMakeWritersWait) {
  items.put(Item{1, 1});
  Transaction transaction = grid.transaction(pessimistic);
  transaction.get(items, 1);
  const Mailbox<Results> written;
  items.batch().update(1, add_one).run(written);
  EXPECT_FALSE(written.has_mail());
  transaction.put(items, Item{1, 10});
  transaction.commit();
  EXPECT_EQ(item_of(written.next().at(0).entry).size, 11);
}

TEST_P(Transactions, ThatWaitForEachOtherEndWithAnError) {
  std::array<Signal, 2> has_first;
  std::atomic<int> refused = 0;
  in_parallel(2, [&](int index) {
    const Grid session = deployment->connect({.lock_wait = 3 * moment});
    const Space space = session.space("items");
    Transaction transaction = session.transaction(pessimistic);
    transaction.put(space, Item{index, index});
    has_first[index].raise();
    has_first[1 - index].wait();
    try {
      transaction.put(space, Item{1 - index, index});
      transaction.commit();
    } catch (const Error& error) {
      EXPECT_TRUE(is_error(error, ErrorCode::locked, "waits for this one"));
      ++refused;
    }
  });
  ASSERT_GE(refused, 1);
  EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = refused == 1 ? 2U : 0U});
}

TEST_P(Transactions, CompleteAJobAndPutItsResultOrDoNeither) {
  const Space results = grid.create("results", item_fields, {.capacity = 1});
  fill(items, 1, 2);
  const auto finish = [&](Lock& job) {
    Transaction done = grid.transaction();
    done.put(results, job.tuple());
    done.complete(job);
    done.commit();
  };
  Lock late = items.lock(1, {.lease = 1ms}).value();
  Lock first = items.lock(1, {.timeout = patience}).value();
  EXPECT_ERROR(lock_lost, "", finish(late));
  EXPECT_EQ(results.count(), 0U);
  finish(first);
  EXPECT_ERROR(lock_lost, "", first.complete());

  Lock second = items.lock(2).value();
  EXPECT_ERROR(full, "results", finish(second));
  EXPECT_EQ(counts_of(grid, "items"), Counts{.locked = 1});
  EXPECT_EQ(id_of(results.take_any({})), 1);
  finish(second);
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Transactions, ReleaseALockWithADelayAndANewValue) {
  fill(items, 1, 3);
  std::vector<Lock> jobs = items.lock_browser().next_batch(3);
  Transaction transaction = grid.transaction();
  for (Lock& job : jobs) transaction.release(job, 1h);
  transaction.update(items, 1, {.set = {{"size", 10}}});
  transaction.put(items, Item{2, 20});
  transaction.commit();
  EXPECT_EQ(counts_of(grid, "items"), Counts{.delayed = 3});
  EXPECT_EQ(matching(items, "size = 10 * id"), (Ids{1, 2}));
  for (const Entry& entry : items.query()) EXPECT_EQ(entry.deliveries(), 0U);
}

TEST_P(Transactions, TreatTimesAsPutAndUpdateDo) {
  for (const TransactionOptions& kind : both_kinds) {
    for (const Id id : {1, 2}) items.put(Item{id}, {.delay = 1h});
    Transaction transaction = grid.transaction(kind);
    transaction.update(items, 1, add_one);
    transaction.put(items, Item{2});
    transaction.put(items, Item{3}, {.delay = 1h});
    transaction.update(items, 3, add_one);
    transaction.put(items, Item{4}, {.ttl = 1ns});
    transaction.commit();
    Browser taker = items.take_browser();
    EXPECT_EQ(drain(taker), Ids{2});
    EXPECT_EQ(matching(items), (Ids{1, 3}));
  }
}

TEST_P(Transactions, ThatRemoveAKeyAndPutItAgainMakeANewEntry) {
  const Space queue = grid.create("queue", item_fields, {.capacity = 10});
  fill(queue, 1, 3);
  Lock second = queue.lock(2).value();
  Transaction transaction = grid.transaction();
  transaction.take(queue, 1);
  transaction.put(queue, Item{1});
  transaction.complete(second);
  transaction.put(queue, Item{2});
  transaction.commit();
  Browser browser = queue.take_browser();
  EXPECT_EQ(drain(browser), (Ids{3, 1, 2}));
}

TEST_P(Transactions, ThatAreRefusedAsFullEvictNothing) {
  const Space cache = grid.create("cache", item_fields, {.capacity = 1, .evict = Eviction::lru});
  const Space full = grid.create("full", item_fields, {.capacity = 1});
  Transaction transaction = grid.transaction();
  for (const Space& space : {cache, full}) {
    space.put(Item{1});
    transaction.put(space, Item{2});
  }
  EXPECT_ERROR(full, "full", transaction.commit());
  EXPECT_EQ(matching(cache), Ids{1});
}

TEST_P(Transactions, WakeThoseWhoWaitForWhatTheyPut) {
  Background by_key([&] { EXPECT_TRUE(items.take(1, patience)); });
  Background by_filter([&] { EXPECT_TRUE(items.take_any("id = 2", patience)); });
  ASSERT_TRUE(by_filter.is_waiting());
  Transaction transaction = grid.transaction();
  for (const Id id : {1, 2}) transaction.put(items, Item{id});
  transaction.commit();
  by_key.join();
  by_filter.join();
}

TEST_P(Transactions, ComeAfterTheirThreadsEarlierWrites) {
  for (std::int64_t round = 0; round < 20; ++round) {
    Transaction transaction = grid.transaction();
    for (const Id id : from_to(1, 6)) transaction.put(items, Item{id, round});
    Batch earlier = items.batch();
    for (int count = 0; count < 2000; ++count) earlier.put(Item{2 + round % 5, -1});
    const Mailbox<Results> done;
    earlier.run(done);
    transaction.commit();
    done.next();
    ASSERT_EQ(matching(items, "size < 0"), Ids{});
  }
}

TEST_P(Transactions, MayNotRemoveWhatIsDurableAndWriteWhatIsVolatile) {
  const Space scratch = grid.create("scratch", item_fields, {.is_volatile = true});
  const auto move = [&](const Space& from, const Space& to) {
    Transaction transaction = grid.transaction();
    transaction.put(to, transaction.take(from, 1).value().tuple());
    transaction.commit();
  };
  scratch.put(Item{1});
  move(scratch, items);
  EXPECT_ERROR(invalid_argument, "volatile", move(items, scratch));
  EXPECT_EQ(matching(items), Ids{1});
  EXPECT_EQ(scratch.count(), 0U);
}

TEST_P(Transactions, RefuseAnotherSessionsHandlesAndDroppedSpaces) {
  const Grid other = deployment->connect();
  const Space doomed = grid.create("doomed", item_fields);
  Lock theirs = other.space("items").lock(1).value();
  Transaction transaction = grid.transaction();
  EXPECT_ERROR(invalid_argument, "Grid", transaction.get(other.space("items"), 1));
  EXPECT_ERROR(invalid_argument, "Grid", transaction.complete(theirs));
  transaction.put(items, Item{2});
  transaction.put(doomed, Item{2});
  grid.drop("doomed");
  EXPECT_ERROR(no_such_space, "dropped", transaction.commit());
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Transactions, CountWhatTheyRemoveTowardsTheCapacity) {
  const Space small = grid.create("small", item_fields, {.capacity = 2});
  fill(small, 1, 2);
  Transaction transaction = grid.transaction();
  transaction.put(small, Item{3});
  transaction.take(small, 1);
  transaction.commit();
  EXPECT_EQ(matching(small), (Ids{2, 3}));
}

TEST_P(Transactions, EvictOnlyIfTheyCommitAndNeverWhatTheyTouch) {
  const Space cache = grid.create("cache", item_fields, {.capacity = 3, .evict = Eviction::lru});
  fill(cache, 1, 3);
  for (const Id contested : from_to(1, 6)) {
    Transaction loser = grid.transaction();
    loser.put(cache, Item{4});
    loser.get(items, contested);
    items.put(Item{contested});
    EXPECT_ERROR(conflict, "", loser.commit());
  }
  ASSERT_EQ(matching(cache), from_to(1, 3));

  Transaction winner = grid.transaction();
  for (const Id id : {1, 4}) winner.put(cache, Item{id});
  winner.commit();
  EXPECT_EQ(matching(cache), (Ids{1, 3, 4}));
  Transaction too_big = grid.transaction();
  for (const Id id : {1, 3, 4, 5}) too_big.put(cache, Item{id});
  EXPECT_ERROR(full, "", too_big.commit());
  EXPECT_EQ(matching(cache), (Ids{1, 3, 4}));
}

TEST_P(Transactions, ShowWholeToAQueryThatFollowsASightOfTheirOtherHalf) {
  constexpr Id last = 60;
  fill(items, 1, last);
  const Space results = grid.create("finished", item_fields);
  Background mover([&] {
    const Grid other = deployment->connect();
    const Space from = other.space("items");
    const Space to = other.space("finished");
    for (Id id = 1; id <= last; ++id) {
      Transaction move = other.transaction();
      move.take(from, id);
      move.put(to, Item{1000 + id});
      move.commit();
    }
  });
  for (std::uint64_t left = last; left > 0 && !HasFailure();) {
    left = items.count();
    EXPECT_GE(left + results.count(), std::uint64_t{last});
  }
  mover.join();
}

}  // namespace
}  // namespace tuplegrid::test
