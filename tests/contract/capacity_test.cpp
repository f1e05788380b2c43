#include <list>

#include "tests/contract/mirror.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Capacity);

TEST_P(Capacity, RefusesNewEntriesAndStillServesTheRest) {
  const Space small = grid.create("small", item_fields, {.capacity = 3});
  fill(small, 1, 3);
  EXPECT_ERROR(full, "capacity is 3", small.put(Item{4}));
  EXPECT_ERROR(full, "small", small.update(4, {.set = {{"size", 1}}, .create = true}));
  EXPECT_ERROR(full, "small", small.lock(4).value().release(Item{4}));
  small.put(Item{1, 10});
  EXPECT_EQ(matching(small), from_to(1, 3));
  const Results results = small.batch().put(Item{4}).take(1).put(Item{5}).run();
  EXPECT_TRUE(is_error(results.at(0).error, ErrorCode::full));
  EXPECT_EQ(matching(small), (Ids{2, 3, 5}));
  EXPECT_ERROR(invalid_definition, "capacity", grid.create("none", item_fields, {.capacity = 0}));
}

TEST_P(Capacity, IsNotTakenUpByOverdueEntries) {
  const Space small = grid.create("small", item_fields, {.capacity = 1});
  Batch batch = small.batch();
  batch.put(Item{1}, {.ttl = 1ns}).put(Item{2});
  run_all(batch);
  EXPECT_EQ(matching(small), Ids{2});
}

TEST_P(Capacity, ThatIsSharedOutIsNeverPassed) {
  const Space shared = grid.create(
      "shared", item_fields, {.distribute_by = {"id"}, .capacity = 1000, .evict = Eviction::lru});
  fill(shared, 1, 3000);
  EXPECT_EQ(shared.count(), 1000U);
  EXPECT_EQ(shared.count("id > 2700"), 300U);
}

TEST_P(Capacity, EvictsNoLockedEntry) {
  const Space cache = grid.create("cache", item_fields, {.capacity = 2, .evict = Eviction::lru});
  fill(cache, 1, 2);
  const Lock first = cache.lock(1).value();
  EventBrowser events = cache.event_browser({}, {.scope = TimeScope::new_entries});
  fill(cache, 3, 3);
  EXPECT_EQ(next_events(events, 3), (Lines{"synced", "evict 2=2", "put 3=3"}));
  const Lock second = cache.lock(3).value();
  EXPECT_ERROR(full, "", cache.put(Item{4}));
  EXPECT_EQ(matching(cache), (Ids{1, 3}));
}

TEST_P(Capacity, EvictsWhatWasUsedLongestAgo) {
  constexpr std::size_t capacity = 12;
  const Space cache =
      grid.create("cache", item_fields, {.capacity = capacity, .evict = Eviction::lru});
  EventBrowser events = cache.event_browser();
  Random random;
  std::list<Id> by_use;
  for (int round = 0; round < 200; ++round) {
    Batch batch = cache.batch();
    for (int count = 0; count < 5; ++count) {
      const Id id = random.between(1, 30);
      const bool was_there = by_use.remove(id) > 0;
      const std::int64_t choice = random.between(0, 9);
      if (choice < 5) batch.put(random.item(id));
      if (choice >= 5 && choice < 8) batch.get(id);
      if (choice == 8) batch.update(id, {.add = {{"size", 1}}});
      if (choice == 9) batch.take(id);
      if (choice < 5 || (was_there && choice < 9)) by_use.push_back(id);
      if (by_use.size() > capacity) by_use.pop_front();
    }
    run_all(batch);
    ASSERT_EQ(matching(cache), sorted({by_use.begin(), by_use.end()})) << "in round " << round;
  }
  EXPECT_TRUE(Mirror().catches_up(events, cache));
}

CONTRACT_SUITE(MemoryLimit);

constexpr std::uint64_t limit_bytes = 4 << 20;
constexpr Id ballast_bytes = 10'000;
constexpr Id most_items = limit_bytes / ballast_bytes;

Item heavy(Id id) { return {id, id, std::string(ballast_bytes, 'x')}; }

Results put_heavy(const Space& space, Id last) {
  Batch batch = space.batch();
  for (const Id id : from_to(1, last)) batch.put(heavy(id));
  return batch.run();
}

TEST_P(MemoryLimit, CountsWhatEachMemberHolds) {
  const auto tight = deploy(GetParam().kind, {.max_memory_bytes = limit_bytes});
  const Grid session = tight->connect();
  const Space space = session.create("items", item_fields);
  Id stored = 0;
  EXPECT_ERROR(full, "max-memory", [&] {
    for (; stored < 4 * most_items; ++stored) space.put(heavy(stored));
  }());
  const GridStatus status = session.status();
  const auto copies = 1 + status.groups.at(0).backups;
  const Id most = most_items * std::ssize(status.members) / copies;
  EXPECT_GT(stored, most * 3 / 4);
  EXPECT_LE(stored, most);
  space.clear();
  EXPECT_NO_THROW(space.put(heavy(stored)));
}

TEST_P(MemoryLimit, RefusesWritesUntilTakesMakeRoom) {
  if (GetParam().kind == DeploymentKind::clustered) GTEST_SKIP() << "its figures are one member's";
  const auto tight = deploy(GetParam().kind, {.max_memory_bytes = limit_bytes});
  const Grid session = tight->connect();
  const Space space = session.create("items", item_fields);
  const Results results = put_heavy(space, 2 * most_items);
  const auto stored = std::ranges::count_if(results, [](auto& result) { return !result.error; });
  EXPECT_GT(stored, most_items * 3 / 4);
  EXPECT_LE(stored, most_items);
  EXPECT_EQ(space.count(), static_cast<std::uint64_t>(stored));
  const Item huge{0, 0, std::string(20 * ballast_bytes, 'x')};
  EXPECT_ERROR(full, "max-memory", space.put(huge));
  Transaction transaction = session.transaction();
  transaction.put(space, huge);
  EXPECT_ERROR(full, "max-memory", transaction.commit());

  lock_next(space).complete();
  EXPECT_EQ(space.take_browser().next_batch(50).size(), 50U);
  EXPECT_NO_THROW(space.put(huge));
  session.drop("items");
  const Space successor = session.create("successor", item_fields);
  put_heavy(successor, most_items / 2);
  EXPECT_EQ(successor.count(), most_items / 2U);
}

TEST_P(MemoryLimit, LetsAJobBecomeASmallerResult) {
  const auto tight = deploy(GetParam().kind, {.max_memory_bytes = limit_bytes});
  const Grid session = tight->connect();
  const Space jobs = session.create("jobs", item_fields);
  const Space results = session.create("results", item_fields);
  put_heavy(jobs, 2 * most_items);
  ASSERT_THROW(for (Id id = 1; id < 100'000; ++id) results.put(Item{-id}), Error);
  Lock job = lock_next(jobs);
  Transaction done = session.transaction();
  done.complete(job);
  done.put(results, Item{1});
  done.commit();
  EXPECT_TRUE(results.get(1));
}

TEST_P(MemoryLimit, EvictsOnlyFromASpaceThatAllowsIt) {
  if (GetParam().kind == DeploymentKind::clustered) GTEST_SKIP() << "its figures are one member's";
  const auto tight = deploy(GetParam().kind, {.max_memory_bytes = limit_bytes});
  const Grid session = tight->connect();
  const Space kept = session.create("kept", item_fields);
  const Space cache = session.create("cache", item_fields, {.evict = Eviction::lru});
  put_heavy(kept, 100);
  for (const Id id : from_to(1, 2 * most_items)) cache.put(heavy(id));
  EXPECT_EQ(kept.count(), 100U);
  const std::uint64_t cached = cache.count();
  EXPECT_GT(cached, most_items / 2U);
  EXPECT_LT(cached, most_items - 90U);
  EXPECT_EQ(cache.count({"id > ?", 2 * most_items - 20}), 20U);
  EXPECT_ERROR(full, "", cache.put(Item{0, 0, std::string(2 * limit_bytes, 'x')}));
  EXPECT_EQ(cache.count(), cached);
}

}  // namespace
}  // namespace tuplegrid::test
