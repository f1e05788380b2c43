#include "tests/contract/mirror.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Expiry);

/// Puts the items 1 to `last` so that their lives all end at one time, which it gives.
Clock::time_point fill_with_one_end(const Space& space, Id last) {
  constexpr Duration lead = 30ms;
  const auto end = std::chrono::ceil<Timestamp::duration>(std::chrono::system_clock::now() + lead);
  Batch batch = space.batch();
  for (const Id id : from_to(1, last)) batch.put(Item{id, id}, {.ttl = 1ns, .at = end});
  const auto earliest = Clock::now() + lead;
  run_all(batch);
  return std::max(earliest, Clock::now());
}

/// A lock on an entry whose life has ended since.
Lock lock_past_its_life(const Space& space, Id id) {
  constexpr Duration life = 3 * moment;
  std::optional<Lock> lock;
  while (!lock || !lock->entry()) {
    lock.reset();
    space.put(Item{id, id}, {.ttl = life});
    lock = space.lock(id);
  }
  pass_time_until(Clock::now() + life);
  return std::move(*lock);
}

TEST_P(Expiry, ComesUnreadWithOneEventAndNeverEarly) {
  const Space cache = grid.create("cache", item_fields, {.ttl = 2 * moment});
  EventBrowser events = cache.event_browser("id = 1");
  cache.put(Item{2}, {.ttl = forever});
  cache.put(Item{3}, {.ttl = 1h});
  const auto start = Clock::now();
  cache.put(Item{1, 1});
  EXPECT_EQ(next_events(events, 3), (Lines{"synced", "put 1=1", "expire 1=1"}));
  EXPECT_GE(Clock::now() - start, 2 * moment);
  EXPECT_EQ(matching(cache), (Ids{2, 3}));
  EXPECT_FALSE(events.next(moment));
  EXPECT_ERROR(invalid_argument, "time to live", cache.put(Item{1}, {.ttl = no_wait}));
  EXPECT_ERROR(invalid_definition, "ttl", grid.create("bad", item_fields, {.ttl = no_wait}));
}

TEST_P(Expiry, IsKeptByAnUpdateAndStartedAfreshByAPut) {
  constexpr Duration life = 2 * moment;
  Batch batch = items.batch();
  batch.put(Item{1}, {.ttl = life}).update(1, {.set = {{"size", 1}}});
  batch.put(Item{2}, {.ttl = life}).put(Item{2});
  batch.put(Item{3}, {.ttl = life}).put(Item{3}, {.ttl = 1h});
  batch.put(Item{4}, {.ttl = 1h}).put(Item{4}, {.ttl = life});
  run_all(batch);
  pass_time_until(Clock::now() + life);
  EXPECT_EQ(matching(items), (Ids{2, 3}));
}

TEST_P(Expiry, HidesAnOverdueEntryFromEveryReader) {
  const Space space = grid.create("indexed", item_fields, {.indexes = {{{"size"}}}});
  Browser reader = space.get_browser();
  Browser taker = space.take_browser({}, {.order_by = "size DESC"});
  LockBrowser locker = space.lock_browser();
  constexpr Id last = 20;
  const std::vector<std::function<bool()>> sees_one = {
      [&] { return space.get(last).has_value(); },
      [&] { return space.take(last).has_value(); },
      [&] { return space.update(last, {.add = {{"size", 1}}}).has_value(); },
      [&] { return space.compare_and_take(Item{last, last}).has_value(); },
      [&] { return !space.put_if_absent(Item{last}, {.ttl = 1ns}); },
      [&] { return space.lock(last).value().entry().has_value(); },
      [&] { return grid.transaction().get(space, last).has_value(); },
      [&] { return space.count() > 0; },
      [&] { return space.count({"size = ?", last}) > 0; },
      [&] { return space.clear() > 0; },
      [&] { return space.query({}, {.order_by = "id"}).next().has_value(); },
      [&] { return space.get_any({}).has_value(); },
      [&] { return space.take_any({}).has_value(); },
      [&] { return reader.next(no_wait).has_value(); },
      [&] { return taker.next(no_wait).has_value(); },
      [&] { return locker.next(no_wait).has_value(); },
      [&] { return space.event_browser().next(patience).value().kind != EventKind::synced; },
  };
  for (std::size_t index = 0; index < sees_one.size(); ++index) {
    Batch batch = space.batch();
    for (const Id id : from_to(1, last)) batch.put(Item{id, id}, {.ttl = 1ns});
    run_all(batch);
    EXPECT_FALSE(sees_one[index]()) << "reader " << index;
  }
}

TEST_P(Expiry, OfManyAtOnceShowsInNoReaderAndUpsetsNoListener) {
  constexpr Id last = 10'000;
  EventBrowser early = items.event_browser("id <= 100");
  Browser reader = items.get_browser();
  pass_time_until(fill_with_one_end(items, last));
  EventBrowser late = items.event_browser();
  EXPECT_EQ(items.count(), 0U);
  EXPECT_FALSE(reader.next(no_wait));
  fill(items, last - 5, last);
  fill(items, 1, 1);

  Mirror mirror;
  EXPECT_TRUE(mirror.catches_up(late, items));
  EXPECT_TRUE(eventually([&] { return counts_of(grid, "items") == Counts{.ready = 7}; }));
  EXPECT_FALSE(late.next(moment));
  EXPECT_EQ(mirror.changes(), 7);
  const Lines lines = next_events(early, 202);
  EXPECT_EQ(std::ranges::count_if(lines, [](auto& line) { return line.starts_with("expire"); }),
            100);
}

TEST_P(Expiry, WaitsForALockToEnd) {
  Lock lock = lock_past_its_life(items, 1);
  EXPECT_TRUE(items.get(1));
  EXPECT_EQ(items.count(), 1U);
  EventBrowser events = items.event_browser();
  lock.release();
  EXPECT_FALSE(items.get(1));
  EXPECT_EQ(next_events(events, 3), (Lines{"initial 1=1", "synced", "expire 1=1"}));
}

TEST_P(Expiry, FollowsANewValueThatIsReleasedTooLate) {
  Lock lock = lock_past_its_life(items, 1);
  EventBrowser events = items.event_browser();
  lock.release(Item{1, 2});
  EXPECT_FALSE(items.get(1));
  EXPECT_EQ(next_events(events, 4),
            (Lines{"initial 1=1", "synced", "put 1=2 was 1", "expire 1=2"}));
}

TEST_P(Expiry, LeavesEveryListenersMirrorTrue) {
  Random random;
  const Space& space = items;
  struct Watcher {
    Condition condition;
    EventBrowser events;
    Mirror mirror;
  };
  std::vector<Watcher> watchers;
  constexpr Duration longest = 4ms;
  for (int round = 0; round < 150; ++round) {
    if (round % 6 == 0) {
      const Condition condition = random_condition(random, 1);
      const bool conflate = random.one_in(3);
      watchers.push_back({condition, space.event_browser(condition.text, {.conflate = conflate}),
                          Mirror(conflate)});
    }
    Batch batch = space.batch();
    for (int count = 0; count < 10; ++count) {
      const Id id = random.between(1, 60);
      const Duration life =
          random.one_in(4) ? forever : Duration(random.between(1, longest.count()));
      random.one_in(5) ? batch.update(id, {.add = {{"size", 1}}})
                       : batch.put(random.item(id), {.ttl = life});
    }
    run_all(batch);
    const Id id = random.between(1, 60);
    Lock lock = space.lock(id).value();
    if (random.one_in(2)) lock.release(random.item(id));
  }
  pass_time_until(Clock::now() + longest);
  for (auto& [condition, events, mirror] : watchers) {
    EXPECT_TRUE(mirror.catches_up(events, space, condition.text)) << condition.text;
  }
}

CONTRACT_SUITE(EphemeralEntries);

TEST_P(EphemeralEntries, AreTakenWithTheSessionThatLastPutThem) {
  Grid owner = deployment->connect();
  EXPECT_NE(owner.session_id(), grid.session_id());
  const Space theirs = owner.space("items");
  for (const Id id : from_to(1, 5)) theirs.put(Item{id, id}, {.ephemeral = true});
  Transaction transaction = owner.transaction();
  transaction.put(theirs, Item{6}, {.ephemeral = true});
  transaction.commit();
  theirs.put(Item{2});
  items.put(Item{3}, {.ephemeral = true});
  items.update(4, {.set = {{"size", 40}}});
  const Lock own = theirs.lock(5).value();
  EventBrowser events = items.event_browser("id = 1");

  owner.close();
  EXPECT_EQ(matching(items), (Ids{2, 3}));
  EXPECT_EQ(next_events(events, 3), (Lines{"initial 1=1", "synced", "take 1=1"}));
  EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = 2});
}

TEST_P(EphemeralEntries, GoEvenUnderAnothersLockWhichStaysHeld) {
  Grid owner = deployment->connect();
  owner.space("items").put(Item{1}, {.ephemeral = true});
  Lock lock = lock_next(items);
  owner.close();
  EXPECT_FALSE(items.get(1));
  EXPECT_FALSE(items.lock(1, {.timeout = no_wait}));
  lock.release(Item{1, 5});
  EXPECT_EQ(items.get(1).value().deliveries(), 0U);
  EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = 1});
}

}  // namespace
}  // namespace tuplegrid::test
