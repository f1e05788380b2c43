// Near caches and live views.

#include "tests/patterns/child.h"
#include "tuplegrid/patterns/live_view.h"
#include "tuplegrid/patterns/near_cache.h"

namespace tuplegrid::test {
namespace {

using namespace patterns;

CONTRACT_SUITE(Caches);
CONTRACT_SUITE_ON(CachingProcesses, deployments_with_an_address());
CONTRACT_SUITE_ON(CachesUnderFaults, served_deployments());

/// Reads the key until the cache serves it, which the event of an earlier write can put off.
void warm(const NearCache& cache, KeyView key) {
  const std::uint64_t hits = cache.counts().hits;
  ASSERT_TRUE(eventually([&] { return cache.get(key), cache.counts().hits > hits; }));
}

bool comes_to_read(const NearCache& cache, Id id, Id size) {
  return eventually([&] { return item_of(cache.get(id)).size == size; });
}

TEST_P(Caches, ForgetWhatOthersPutOrTake) {
  const NearCache cache(items);
  warm(cache, 1);
  items.put(Item{1, 10});
  EXPECT_TRUE(eventually([&] { return cache.get(1).has_value(); }));
  warm(cache, 1);
  items.put(Item{1, 20});
  EXPECT_TRUE(comes_to_read(cache, 1, 20));
  items.take(1);
  EXPECT_TRUE(eventually([&] { return !cache.get(1); }));
}

TEST_P(Caches, ReadTheirOwnWritesBesideOtherReaders) {
  const NearCache cache(items);
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) cache.get(1), std::this_thread::yield();
  });
  for (Id size = 0; size < 50; ++size) {
    cache.put(Item{1, size});
    ASSERT_EQ(item_of(cache.get(1)).size, size);
    cache.update(1, {.add = {{"size", 100}}});
    ASSERT_EQ(item_of(cache.get(1)).size, size + 100);
    cache.take(1);
    ASSERT_FALSE(cache.get(1));
  }
}

TEST_P(Caches, KnowAKeyHoweverItIsSpelt) {
  const Space rates =
      grid.create("rates", "day DATE, level DOUBLE, rate INTEGER, PRIMARY KEY (day, level)");
  const Date day = std::chrono::year(2024) / 2 / 29;
  const NearCache cache(rates);
  warm(cache, {"2024-02-29", 0});
  cache.put({{"day", day}, {"level", -0.0}, {"rate", 1}});
  EXPECT_TRUE(cache.get({"2024-02-29", 0}));
  warm(cache, {"2024-02-29", 0});
  rates.take({day, 0.0});
  EXPECT_TRUE(eventually([&] { return !cache.get({"2024-02-29", 0}); }));
  EXPECT_ERROR(invalid_tuple, "DATE", cache.get({"soon", 0}));
  EXPECT_ERROR(invalid_tuple, "2 values", cache.get(day));
  EXPECT_ERROR(invalid_argument, "bag", NearCache(grid.create("bag", "n INTEGER")));
}

TEST_P(Caches, KeepWhatWasReadLastWithinTheirBounds) {
  fill(items, 1, 9);
  items.put(Item{10, 0, std::string(50'000, 'x')});
  const NearCache cache(items, {.max_entries = 3, .max_bytes = 10'000});
  for (const Id id : {1, 2, 3, 1, 4, 1, 5, 1}) EXPECT_EQ(id_of(cache.get(id)), id);
  EXPECT_EQ(cache.counts().hits, 3);
  EXPECT_EQ(cache.counts().entries, 3);
  for (const Id id : {10, 10, 1}) EXPECT_EQ(id_of(cache.get(id)), id);
  EXPECT_EQ(cache.counts().hits, 4);
}

TEST_P(Caches, ServeNothingOfADroppedSpace) {
  fill(items, 1, 1);
  const NearCache cache(items);
  const LiveView view(items);
  warm(cache, 1);
  // Until it has synced, it isn't current either.
  ASSERT_EQ(view.size(), 1U);
  grid.drop("items");
  ASSERT_TRUE(eventually([&] { return cache.counts().entries == 0 && !view.is_current(); }));
  EXPECT_ERROR(no_such_space, "", cache.get(1));
  EXPECT_ERROR(no_such_space, "", view.size());
}

TEST_P(Caches, AViewFollowsItsFilter) {
  fill(items, 1, 6);
  const LiveView view(items, "size > 3");
  EXPECT_EQ(sorted(ids_of(view.entries())), from_to(4, 6));
  items.put(Item{1, 10});
  items.put(Item{4, 0});
  items.take(5);
  items.put(Item{6, 60});
  items.put(Item{7, 7}, {.ttl = moment});
  EXPECT_TRUE(eventually([&] {
    return sorted(ids_of(view.entries())) == Ids({1, 6}) && item_of(view.get(6)).size == 60;
  }));
  EXPECT_FALSE(view.get(4));
  EXPECT_ERROR(invalid_filter, "nope", LiveView(items, "nope = 1"));
}

TEST_P(CachesUnderFaults, AReplyThatAWriteOvertookIsNotKept) {
  for (const Id id : {1, 2}) items.put(Item{id, 10, "old value"});
  RelayedClient client(deployment->address());
  const NearCache cache(client.items);
  const auto overtake = [&](Id id, const std::function<void()>& write) {
    client.relay.delay_first_with(Relay::replies, "old value");
    Background reader([&] { EXPECT_EQ(item_of(cache.get(id)).size, 10); });
    ASSERT_TRUE(eventually([&] { return client.relay.strikes() == id; }));
    write();
    client.relay.heal();
    reader.join();
    EXPECT_EQ(item_of(cache.get(id)).size, 20);
  };
  overtake(1, [&] {
    items.put(Item{1, 20});
    EXPECT_TRUE(eventually([&] { return cache.counts().entries == 0; }));
  });
  overtake(2, [&] { cache.put(Item{2, 20}); });
}

TEST_P(CachesUnderFaults, ACacheThatIsCutOffStopsServingWithinTheSessionTimeout) {
  items.put(Item{1, 10});
  RelayedClient client(deployment->address(), short_session);
  const NearCache cache(client.items);
  const LiveView view(client.items, {}, no_wait);
  warm(cache, 1);
  ASSERT_TRUE(eventually([&] { return view.is_current(); }));
  client.relay.go_silent();
  const Clock::time_point cut_off = Clock::now();
  items.put(Item{1, 20});
  ASSERT_TRUE(eventually([&] { return cache.counts().entries == 0 && !view.is_current(); }));
  // The room is for a busy machine.
  EXPECT_LT(Clock::now() - cut_off, 10 * short_session);
  EXPECT_THROW(cache.get(1), Error);
  EXPECT_ERROR(unavailable, "behind", view.get(1));
  client.relay.heal();
  ASSERT_TRUE(eventually([&] { return view.is_current(); }));
  EXPECT_EQ(item_of(view.get(1)).size, 20);
  EXPECT_EQ(item_of(cache.get(1)).size, 20);
  warm(cache, 1);
}

const Role caching_counter([](const Grid& grid, const std::string&) {
  const NearCache cache(grid.space("items"));
  for (int turn = 0; turn < 30; ++turn) {
    const Item written = item_of(cache.update(1, {.add = {{"size", 1}}}));
    if (item_of(cache.get(1)).size < written.size)
      throw std::runtime_error("an own write is missing");
  }
  if (!comes_to_read(cache, 1, 90)) throw std::runtime_error("another's write never showed");
});

const Role cache_holder([](const Grid& grid, const std::string&) {
  const NearCache cache(grid.space("items"));
  cache.get(1);
  hold_until_killed();
});

TEST_P(CachingProcesses, ConvergeAndOneThatWasKilledHoldsUpNone) {
  items.put(Item{1, 0});
  const LiveView view(items);
  Child victim(*deployment, cache_holder);
  victim.await_ready();
  victim.kill();
  in_processes(*deployment, caching_counter, 3);
  EXPECT_TRUE(eventually([&] { return item_of(view.get(1)).size == 90; }));
}

}  // namespace
}  // namespace tuplegrid::test
