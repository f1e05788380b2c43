#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Locks);

constexpr LockOptions at_once{.timeout = no_wait};

TEST_P(Locks, LetOthersReadButNotLock) {
  const Version version = items.put(Item{1, 5});
  const Lock lock = items.lock(1).value();
  EXPECT_EQ(lock.tuple().as<Item>(), (Item{1, 5}));
  EXPECT_EQ(lock.entry().value().version(), version);
  const Grid other = deployment->connect();
  for (const Space& space : {items, other.space("items")}) {
    EXPECT_EQ(space.get(1).value().version(), version);
    EXPECT_EQ(matching(space), Ids{1});
    EXPECT_EQ(id_of(space.get_any({})), 1);
    EXPECT_EQ(id_of(space.get_browser().next(no_wait)), 1);
    EXPECT_FALSE(space.lock(1, at_once));
    EXPECT_FALSE(space.lock(1, {.timeout = moment}));
  }
}

TEST_P(Locks, MakeEveryWriteWaitAndThenFail) {
  const Grid impatient = deployment->connect({.lock_wait = 3ms});
  const Space space = impatient.space("items");
  const Version version = items.put(Item{1, 5});
  const Lock lock = space.lock(1).value();
  const auto start = Clock::now();
  EXPECT_ERROR(locked, "", space.put(Item{1, 6}));
  EXPECT_ERROR(locked, "", space.take(1));
  EXPECT_ERROR(locked, "", space.update(1, {.add = {{"size", 1}}}));
  EXPECT_ERROR(locked, "", space.compare_and_put(version, Item{1, 6}));
  EXPECT_ERROR(locked, "", space.compare_and_take(1, version));
  EXPECT_GE(Clock::now() - start, 5 * 3ms);

  const Results results = space.batch().put(Item{1, 6}).put(Item{2}).run();
  EXPECT_TRUE(is_error(results.at(0).error, ErrorCode::locked));
  EXPECT_EQ(matching(items), (Ids{1, 2}));
  EXPECT_EQ(items.get(1).value().version(), version);
}

TEST_P(Locks, LetWaitingWritesThroughInOrderWhenTheyEnd) {
  items.put(Item{1, 5});
  Lock lock = items.lock(1).value();
  const Mailbox<Results> written;
  items.batch().update(1, {.add = {{"size", 1}}}).take(1).put(Item{1, 30}).run(written);
  EXPECT_FALSE(written.has_mail());
  EXPECT_EQ(item_of(items.get(1)).size, 5);
  lock.release(Item{1, 10});
  EXPECT_EQ(item_of(written.next().at(1).entry).size, 11);
  EXPECT_EQ(item_of(items.get(1)).size, 30);
}

TEST_P(Locks, EndWithCompleteReleaseOrTheirHandle) {
  fill(items, 1, 5);
  const Version version = items.get(2).value().version();
  items.lock(1).value().complete();
  items.lock(2).value().release();
  const Version written = items.lock(3).value().release(Item{3, 30});
  EXPECT_TRUE(items.lock(4));
  Lock reused = items.lock(5).value();
  reused = items.lock(6).value();

  EXPECT_EQ(matching(items), from_to(2, 5));
  EXPECT_EQ(items.get(2).value().version(), version);
  EXPECT_EQ(item_of(items.get(3)), (Item{3, 30}));
  EXPECT_EQ(items.get(3)->version(), written);
  for (const Id id : from_to(1, 5)) EXPECT_TRUE(items.lock(id)) << id;
  EXPECT_FALSE(items.lock(6, at_once));
}

TEST_P(Locks, EndInBatches) {
  fill(items, 1, 40);
  Batch batch = items.batch();
  for (const Id id : from_to(1, 40)) batch.lock(id);
  for (Result& result : run_all(batch)) {
    const bool keep = id_of(result.lock) > 30;
    keep ? batch.release(std::move(*result.lock)) : batch.complete(std::move(*result.lock));
  }
  run_all(batch);
  EXPECT_EQ(matching(items), from_to(31, 40));
  EXPECT_EQ(items.clear(), 10U);
}

TEST_P(Locks, HoldAKeyThatHasNoEntry) {
  const Grid impatient = deployment->connect({.lock_wait = no_wait});
  Lock lock = items.lock(1).value();
  EXPECT_FALSE(lock.entry());
  EXPECT_ERROR(invalid_argument, "", lock.tuple());
  EXPECT_FALSE(items.get(1));
  EXPECT_EQ(items.count(), 0U);
  EXPECT_FALSE(items.lock(1, at_once));
  EXPECT_ERROR(locked, "", impatient.space("items").put_if_absent(Item{1}));
  lock.release(Item{1, 5});
  EXPECT_EQ(item_of(items.get(1)), (Item{1, 5}));
}

TEST_P(Locks, CarryATokenThatAlwaysRises) {
  std::uint64_t highest = 0;
  const auto rises = [&](const Lock& lock) {
    return std::exchange(highest, lock.token()) < lock.token();
  };
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(rises(items.lock(1).value()));
    items.put(Item{1});
    EXPECT_TRUE(rises(items.lock(1).value()));
    EXPECT_TRUE(rises(items.lock_browser().next(patience).value()));
    EXPECT_TRUE(items.take(1));
  }
}

TEST_P(Locks, ThatEndedCannotTouchTheNextHolder) {
  items.put(Item{1, 5});
  std::optional<Lock> former = items.lock(1);
  former.value().release();
  const Lock holder = items.lock(1).value();
  EXPECT_ERROR(lock_lost, "", former->complete());
  EXPECT_ERROR(lock_lost, "", former->release());
  EXPECT_ERROR(lock_lost, "", former->release(Item{1, 6}));
  EXPECT_TRUE(
      is_error(items.batch().complete(std::move(*former)).run().at(0).error, ErrorCode::lock_lost));
  former.reset();
  EXPECT_FALSE(items.lock(1, {.timeout = moment}));
  EXPECT_EQ(item_of(items.get(1)), (Item{1, 5}));
}

TEST_P(Locks, AreKeptWhenTheNewValueIsRefused) {
  items.put(Item{1, 5});
  Lock lock = items.lock(1).value();
  EXPECT_ERROR(invalid_tuple, "key", lock.release(Item{2, 6}));
  EXPECT_ERROR(invalid_tuple, "size", lock.release({{"id", 1}, {"size", "big"}}));
  EXPECT_FALSE(items.lock(1, at_once));
  lock.complete();
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Locks, InABagReleaseANewValueUnderTheSameId) {
  const Space bag = grid.create("bag", "size INTEGER");
  const Id id = bag.add({{"size", 1}});
  bag.lock_browser().next(patience).value().release({{"size", 2}});
  EXPECT_EQ(bag.get(id).value().tuple().get<int>("size"), 2);
  EXPECT_EQ(bag.count(), 1U);
}

TEST_P(Locks, HaveOneHolderAtATime) {
  items.put(Item{1, 0});
  std::atomic<int> holders = 0;
  in_parallel(4, [&](int) {
    const Grid session = deployment->connect();
    const Space space = session.space("items");
    for (int round = 0; round < 30; ++round) {
      Lock lock = space.lock(1, {.timeout = patience}).value();
      EXPECT_EQ(++holders, 1);
      const Item next{1, lock.tuple().get<int>("size") + 1};
      --holders;
      lock.release(next);
    }
  });
  EXPECT_EQ(item_of(items.get(1)).size, 120);
}

CONTRACT_SUITE(Sessions);

TEST_P(Sessions, ShareOneGridAndOutliveEachOther) {
  const Grid second = grid.new_session();
  fill(items, 1, 10);
  grid.close();
  EXPECT_EQ(matching(second.space("items")), from_to(1, 10));
}

TEST_P(Sessions, FreeTheirLocksWhenTheyEnd) {
  fill(items, 1, 10);
  Grid holder = deployment->connect();
  LockBrowser browser = holder.space("items").lock_browser();
  std::vector<Lock> locks;
  while (auto lock = browser.next(no_wait)) locks.push_back(std::move(*lock));
  ASSERT_EQ(locks.size(), 10U);
  locks.push_back(holder.space("items").lock(11).value());
  Background writer([&] { items.put(Item{11}); });
  ASSERT_TRUE(writer.is_waiting());

  holder.close();
  writer.join();
  EXPECT_EQ(items.count(), 11U);
  EXPECT_ERROR(lock_lost, "", locks.front().complete());
  EXPECT_EQ(items.clear(), 11U);
}

TEST_P(Sessions, RefuseCallsThroughHandlesThatOutliveThem) {
  const Space space = deployment->connect().space("items");
  EXPECT_ERROR(closed, "", space.put(Item{1}));
  EXPECT_ERROR(closed, "", space.count());
  EXPECT_ERROR(closed, "", space.take_browser());
  EXPECT_ERROR(closed, "", space.event_browser());
  EXPECT_TRUE(is_error(space.batch().put(Item{1}).run().at(0).error, ErrorCode::closed));
  EXPECT_EQ(items.count(), 0U);
  grid.close();
  grid.close();
  EXPECT_ERROR(closed, "", grid.spaces());
}

TEST_P(Sessions, EndTheirWaitsWhichThenTakeNothing) {
  Grid session = deployment->connect();
  const Space space = session.space("items");
  Browser browser = space.take_browser();
  EventBrowser events = space.event_browser();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  const Mailbox<Results> parked;
  space.batch().take(2, forever).run(parked);
  std::deque<Background> waits;
  waits.emplace_back([&] { space.take(1, forever); });
  waits.emplace_back([&] { space.take_any({}, forever); });
  waits.emplace_back([&] { browser.next(); });
  waits.emplace_back([&] { events.next(); });
  ASSERT_TRUE(waits.back().is_waiting());

  session.close();
  ASSERT_TRUE(parked.has_mail(0s));
  EXPECT_TRUE(is_error(parked.next().at(0).error, ErrorCode::closed));
  for (Background& wait : waits) EXPECT_ERROR(closed, "", wait.join());
  fill(items, 1, 5);
  EXPECT_EQ(matching(items), from_to(1, 5));
}

TEST_P(Sessions, FinishTheBatchesUnderWayBeforeTheyEnd) {
  std::atomic<int> written = 0;
  Grid session = deployment->connect();
  const Space space = session.space("items");
  for (const Id id : from_to(1, 100)) {
    space.batch().put(Item{id}).run([&](const Results& results) { written += !results[0].error; });
  }
  session.close();
  EXPECT_EQ(written, 100);
  EXPECT_EQ(items.count(), 100U);
}

}  // namespace
}  // namespace tuplegrid::test
