#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

constexpr TimeScope new_entries = TimeScope::new_entries;
constexpr TimeScope snapshot_scope = TimeScope::snapshot;

CONTRACT_SUITE(GetBrowsers);

TEST_P(GetBrowsers, ReadWhatIsThereAndThenEachLaterPut) {
  fill(items, 1, 6);
  Browser browser = items.get_browser("size > 2");
  EXPECT_TRUE(oldest_first(drain(browser), from_to(3, 6)));
  Background reader([&] { EXPECT_EQ(id_of(browser.next()), 7); });
  items.put(Item{0, 0});
  EXPECT_TRUE(reader.is_waiting());
  items.put(Item{7, 7});
  reader.join();
  EXPECT_EQ(items.count(), 8U);
}

TEST_P(GetBrowsers, GiveSeveralPutsOnceAsTheLatest) {
  items.put(Item{1, 1});
  Browser browser = items.get_browser();
  EXPECT_EQ(drain(browser), Ids{1});
  items.put(Item{1, 2});
  const Version version = items.put(Item{1, 3});
  const auto entry = browser.next(no_wait);
  EXPECT_EQ(item_of(entry), (Item{1, 3}));
  EXPECT_EQ(entry->version(), version);
  items.lock(1).value().release();
  EXPECT_EQ(drain(browser), Ids{});
}

TEST_P(GetBrowsers, FetchNothingAhead) {
  fill(items, 1, 4);
  Browser browser = items.get_browser("size < 10", {.order_by = "id"});
  EXPECT_EQ(id_of(browser.next()), 1);
  items.take(2);
  items.put(Item{3, 30});
  items.put(Item{4, 9});
  EXPECT_EQ(item_of(browser.next()), (Item{4, 9}));
  EXPECT_EQ(drain(browser), Ids{});
}

TEST_P(GetBrowsers, AreNotStarvedByABusyKey) {
  fill(items, 1, 10);
  Browser browser = items.get_browser();
  std::set<Id> read;
  for (int call = 0; call < 100 && read.size() < 10; ++call) {
    const Id id = id_of(browser.next());
    read.insert(id);
    items.put(Item{id});
  }
  EXPECT_EQ(read.size(), 10U);
}

TEST_P(GetBrowsers, EachGetEveryEntry) {
  in_parallel(4, [&](int index) {
    if (index == 0) return fill(items, 1, 100);
    Browser browser = items.get_browser();
    Ids read;
    while (read.size() < 100) read.push_back(id_of(browser.next(patience)));
    EXPECT_EQ(sorted(read), from_to(1, 100));
  });
}

CONTRACT_SUITE(TakeBrowsers);

TEST_P(TakeBrowsers, RemoveMatchingEntriesOldestFirstHoweverTheyWereUpdated) {
  for (const Id id : {5, 3, 9, 1, 7}) items.put(Item{id, id});
  Browser browser = items.take_browser("size > 1");
  items.put(Item{5, 50});
  items.update(3, {.add = {{"size", 1}}});
  items.put(items.take(9).value().tuple());
  EXPECT_TRUE(oldest_first(drain(browser), {5, 3, 7, 9}));
  EXPECT_EQ(matching(items), Ids{1});
}

TEST_P(TakeBrowsers, SkipAnEntryThatStoppedMatchingBeforeNext) {
  items.put(Item{1, 25});
  Browser browser = items.take_browser("size < 30");
  items.put(Item{1, 35});
  EXPECT_FALSE(browser.next(moment));
  EXPECT_EQ(items.count(), 1U);
}

TEST_P(TakeBrowsers, TakeNothingOutsideACall) {
  fill(items, 1, 5);
  Browser browser = items.take_browser({}, {.order_by = "id"});
  EXPECT_EQ(items.count(), 5U);
  EXPECT_EQ(ids_of(browser.next_batch(2)), (Ids{1, 2}));
  EXPECT_EQ(ids_of(browser.next_batch(0, no_wait)), Ids{});
  EXPECT_EQ(matching(items), from_to(3, 5));
}

TEST_P(TakeBrowsers, FollowOrderByAcrossShardsAndLaterWrites) {
  fill(items, 1, 30);
  Browser browser = items.take_browser({}, {.order_by = "size DESC"});
  EXPECT_EQ(id_of(browser.next()), 30);
  run_all(items.batch().put(Item{2, 100}).put(Item{40, 99}).put(Item{29}));
  EXPECT_EQ(ids_of(browser.next_batch(6)), (Ids{2, 40, 28, 27, 26, 25}));
  EXPECT_EQ(drain(browser).back(), 29);
}

TEST_P(TakeBrowsers, StarveNoShard) {
  fill(items, 1, 30);
  Browser browser = items.take_browser();
  for (Id id = 100; id < 400; id += 2) {
    fill(items, id, id + 1);
    ASSERT_TRUE(browser.next());
  }
  EXPECT_EQ(items.count("id <= 30"), 0U);
}

TEST_P(TakeBrowsers, PassOverALockedEntryAndReturnToIt) {
  fill(items, 1, 3);
  Lock lock = items.lock(1).value();
  Browser browser = items.take_browser();
  EXPECT_TRUE(oldest_first(drain(browser), {2, 3}));
  Background taker([&] { EXPECT_EQ(id_of(browser.next(patience)), 1); });
  EXPECT_TRUE(taker.is_waiting());
  lock.release();
  taker.join();
}

TEST_P(TakeBrowsers, WaitInABatchOnlyWhileTheyHaveNothing) {
  Browser browser = items.take_browser();
  Background taker([&] { EXPECT_EQ(ids_of(browser.next_batch(100)), Ids{1}); });
  EXPECT_TRUE(taker.is_waiting());
  items.put(Item{1});
  taker.join();
}

TEST_P(TakeBrowsers, AreServedInOrderOfArrival) {
  // Nothing shows that a call has reached its shard, so a busy machine gets longer head starts.
  Ids sizes(3);
  for (auto head_start = moment; head_start <= 1s && sizes != Ids{0, 1, 2}; head_start *= 10) {
    std::deque<Background> takers;
    for (std::int64_t& size : sizes) {
      takers.emplace_back([&] { size = *item_of(items.take_browser().next(patience)).size; });
      ASSERT_TRUE(takers.back().is_waiting(head_start));
    }
    for (const int size : {0, 1, 2}) {
      items.put(Item{1, size});
      ASSERT_TRUE(eventually([&] { return !items.get(1); }));
    }
    for (Background& taker : takers) taker.join();
  }
  EXPECT_EQ(sizes, (Ids{0, 1, 2}));
}

TEST_P(TakeBrowsers, LeaveNoEntryUnservedWhileOneWaits) {
  for (int round = 0; round < 20; ++round) {
    in_parallel(5, [&](int index) {
      if (index == 4) return fill(items, 4 * round, 4 * round + 3);
      EXPECT_TRUE(items.take_browser(index % 2 == 0 ? "" : "size >= 0").next(patience));
    });
    ASSERT_EQ(items.count(), 0U);
  }
}

TEST_P(TakeBrowsers, TimeOutFromTheCallHoweverOftenTheyLoseARace) {
  Browser browser = items.take_browser("size = 1", {.timeout = 5 * moment});
  const auto start = Clock::now();
  Background taker([&] {
    while (browser.next()) ASSERT_LT(Clock::now() - start, patience);
  });
  // Each put may wake the taker, and the next one hides the entry again.
  for (int race = 0; taker.is_waiting(2 * moment); ++race) {
    ASSERT_LT(race, 500);
    run_all(items.batch().put(Item{1, 1}).put(Item{1, 2}));
  }
  taker.join();
  EXPECT_GE(Clock::now() - start, 5 * moment);
}

TEST_P(TakeBrowsers, ThatTimedOutTakeNothingLaterAndGoOn) {
  Browser browser = items.take_browser({}, {.timeout = moment});
  EXPECT_FALSE(browser.next());
  EXPECT_TRUE(browser.next_batch(10).empty());
  items.put(Item{1});
  EXPECT_EQ(items.count(), 1U);
  EXPECT_EQ(id_of(browser.next()), 1);
}

TEST_P(TakeBrowsers, WakeWhenAnotherThreadClosesThem) {
  Browser browser = items.take_browser();
  Background taker([&] { EXPECT_FALSE(browser.next()); });
  EXPECT_TRUE(taker.is_waiting());
  browser.close();
  taker.join();
  items.put(Item{1});
  EXPECT_FALSE(browser.next());
  browser.close();
  EXPECT_EQ(items.count(), 1U);
}

CONTRACT_SUITE(LockBrowsers);

TEST_P(LockBrowsers, GiveAnEntryAgainUnlessItWasCompleted) {
  fill(items, 1, 3);
  LockBrowser browser = items.lock_browser({}, {.order_by = "id", .timeout = patience});
  std::vector<Lock> locks = browser.next_batch(10);
  ASSERT_EQ(ids_of(locks), from_to(1, 3));
  EXPECT_EQ(locks[1].entry()->deliveries(), 1U);
  EXPECT_EQ(items.count(), 3U);
  EXPECT_FALSE(items.lock_browser().next(no_wait));

  locks[0].complete();
  locks[1].release();
  const std::optional<Lock> again = browser.next();
  EXPECT_EQ(id_of(again), 2);
  EXPECT_EQ(again->entry()->deliveries(), 1U);
  locks.clear();
  EXPECT_EQ(id_of(browser.next()), 3);
  EXPECT_EQ(matching(items), (Ids{2, 3}));
}

TEST_P(LockBrowsers, CountTheDeliveriesThatWereAbandonedUntilTheNextPut) {
  items.put(Item{1});
  LockBrowser browser = items.lock_browser({}, {.timeout = patience});
  for (const unsigned count : {1, 2, 3}) {
    EXPECT_EQ(browser.next().value().entry()->deliveries(), count);
  }
  items.put(Item{1});
  EXPECT_EQ(browser.next().value().entry()->deliveries(), 1U);
}

TEST_P(LockBrowsers, PutAReleasedEntryBackInItsPlace) {
  fill(items, 1, 6);
  LockBrowser browser = items.lock_browser("size < 10");
  items.lock_browser("id = 1").next().value().release();
  items.lock_browser("id = 2").next().value().release(Item{2, 9});
  items.lock_browser("id = 3").next().value().release(Item{3, 30});
  std::vector<Lock> locks;
  while (auto lock = browser.next(no_wait)) locks.push_back(std::move(*lock));
  EXPECT_TRUE(oldest_first(ids_of(locks), {1, 2, 4, 5, 6}));
}

TEST_P(LockBrowsers, LeaveTheirLocksHeldWhenClosed) {
  items.put(Item{1});
  LockBrowser browser = items.lock_browser();
  Lock lock = browser.next().value();
  browser.close();
  EXPECT_FALSE(items.lock(1, {.timeout = moment}));
  lock.complete();
  EXPECT_EQ(items.count(), 0U);
}

CONTRACT_SUITE(TimeScopes);

TEST_P(TimeScopes, NewConsidersWhatIsPutOrUpdatedLater) {
  fill(items, 1, 3);
  Browser gets = items.get_browser({}, {.scope = new_entries});
  Browser takes = items.take_browser({}, {.scope = new_entries});
  EXPECT_EQ(drain(takes), Ids{});
  items.update(2, {.add = {{"size", 1}}});
  items.put(Item{4});
  items.lock(3).value().release();
  EXPECT_EQ(sorted(drain(gets)), (Ids{2, 4}));
  EXPECT_EQ(sorted(drain(takes)), (Ids{2, 4}));
  EXPECT_EQ(matching(items), (Ids{1, 3}));
}

TEST_P(TimeScopes, SnapshotJudgesTheEntriesOfItsStartAtTheirCurrentValue) {
  fill(items, 1, 5);
  items.put(Item{6, 60});
  Browser browser = items.get_browser("size < 10", {.scope = snapshot_scope, .order_by = "id"});
  run_all(items.batch().put(Item{1, 9}).put(Item{2, 20}).take(3).take(4).put(Item{4, 4}));
  run_all(items.batch().put(Item{6, 6}).put(Item{7, 7}));
  EXPECT_EQ(item_of(browser.next()), (Item{1, 9}));
  items.put(Item{1, 8});
  EXPECT_EQ(drain(browser), (Ids{5, 6}));
}

TEST_P(TimeScopes, SnapshotNeverWaitsAndGivesNothingTwice) {
  EXPECT_FALSE(items.take_browser({}, {.scope = snapshot_scope}).next());
  fill(items, 1, 10);
  LockBrowser browser = items.lock_browser({}, {.scope = snapshot_scope});
  Ids locked;
  while (auto lock = browser.next()) {
    locked.push_back(id_of(lock));
    lock->release();
    ASSERT_LE(locked.size(), 10U);
  }
  EXPECT_TRUE(oldest_first(locked, from_to(1, 10)));
}

}  // namespace
}  // namespace tuplegrid::test
