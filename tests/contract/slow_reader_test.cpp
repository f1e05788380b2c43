#include "tests/contract/contract.h"
#include "tests/contract/mirror.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(SlowReaders);

constexpr std::size_t mebibyte = 1 << 20;

/// Makes `count` puts of 1 KB, going round the ids 1 to `keys`.
void flood(const Space& space, int count, Id keys = 100) {
  const std::string colour(1000, 'x');
  Batch batch = space.batch();
  for (int put = 0; put < count; ++put) {
    batch.put({{"id", 1 + put % keys}, {"size", put}, {"colour", colour}});
    if (batch.size() == 500) run_all(batch);
  }
  run_all(batch);
}

/// Reads up to the next `reset`. False if the stream ended with `too_slow` instead.
bool reads_to_reset(EventBrowser& events) {
  try {
    while (events.next(patience).value().kind != EventKind::reset) continue;
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::too_slow) throw;
    return false;
  }
}

TEST_P(SlowReaders, CostBoundedMemoryAndAreToldWhileOthersGoOn) {
  const Grid slow = deployment->connect();
  const Space theirs = slow.space("items");
  EventBrowser paused = theirs.event_browser({}, {.buffer_bytes = 4 * mebibyte});
  Browser unread = theirs.get_browser();
  const Mailbox<bool> unblocked;
  const Signal told;
  const auto block = [&](const Event& event) {
    if (unblocked.has_mail(2min) && event.kind == EventKind::reset) told.raise();
  };
  const Listener blocked =
      theirs.listen({}, block, {.buffer_bytes = 4 * mebibyte, .on_error = [&](const Error& error) {
                                  if (error.code() == ErrorCode::too_slow) told.raise();
                                }});
  EventBrowser healthy = items.event_browser("id <= 10");
  Mirror mirror;

  const std::size_t before = heap_bytes();
  std::size_t most = before;
  for (int round = 0; round < 100; ++round) {
    flood(items, 2000);
    EXPECT_TRUE(mirror.catches_up(healthy, items, "id <= 10"));
    most = std::max(most, heap_bytes());
  }
  unblocked(true);
  EXPECT_LT(most - before, 48 * mebibyte) << "after 200 MB of writes";
  EXPECT_EQ(mirror.changes(), 20'000);
  EXPECT_EQ(sorted(drain(unread)), from_to(1, 100));
  EXPECT_NO_THROW(reads_to_reset(paused));
  EXPECT_TRUE(told.is_raised(patience));
}

TEST_P(SlowReaders, GetResetAndThenTheWholeResultAgain) {
  EventBrowser events = items.event_browser({}, {.buffer_bytes = 4 * mebibyte});
  Mirror mirror;
  for (int lapse = 1; lapse <= 4; ++lapse) {
    ASSERT_TRUE(mirror.catches_up(events, items));
    const int resets = mirror.resets();
    flood(items, 5000);
    items.take(lapse);
    ASSERT_TRUE(mirror.catches_up(events, items));
    EXPECT_GT(mirror.resets(), resets);
  }
}

TEST_P(SlowReaders, ThatNeverReachSyncedEndAfterThreeResets) {
  flood(items, 12'000, 12'000);
  EventBrowser events = items.event_browser({}, {.buffer_bytes = mebibyte / 4});
  int resets = 0;
  for (flood(items, 3000); reads_to_reset(events); flood(items, 3000)) {
    ASSERT_LE(++resets, 3);
    // Writes could otherwise overtake the request that starts the stream again.
    ASSERT_EQ(events.next(patience).value().kind, EventKind::initial);
  }
  EXPECT_ERROR(too_slow, "", events.next(no_wait));
}

TEST_P(SlowReaders, GetInitialValuesAtTheirOwnPace) {
  flood(items, 20'000, 20'000);
  const std::size_t before = heap_bytes();
  EventBrowser events = items.event_browser({}, {.buffer_bytes = mebibyte});
  Mirror mirror;
  mirror.apply(events.next(patience).value());
  EXPECT_EQ(items.count("colour LIKE '%y'"), 0U);
  EXPECT_LT(heap_bytes(), before + 10 * mebibyte) << "with 20 MB of entries";
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.resets(), 0);
}

TEST_P(SlowReaders, ThatConflateGetTheLatestAndNoReset) {
  EventBrowser events = items.event_browser({}, {.conflate = true, .buffer_bytes = 4 * mebibyte});
  flood(items, 20'000);
  items.clear("id > 90");
  Mirror mirror(true);
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.resets(), 0);
  EXPECT_LT(mirror.changes(), 5000);
}

TEST_P(SlowReaders, ShareOneBudgetWhichResetsTheFullest) {
  const auto tight = deploy(GetParam().kind, {.listener_budget_bytes = 6 * mebibyte});
  const Grid session = tight->connect();
  const Space space = session.create("items", item_fields);
  EventBrowser modest = space.event_browser("size < 100");
  EventBrowser fullest = space.event_browser();
  flood(space, 10'000);
  EXPECT_NO_THROW(reads_to_reset(fullest));
  Mirror mirror;
  for (int event = 0; event < 1 + 100 + 100; ++event) mirror.apply(modest.next(patience).value());
  EXPECT_EQ(mirror.changes(), 200);
}

TEST_P(SlowReaders, CostTheirSessionNeitherItsLockNorItsQuietListener) {
  constexpr Duration session_timeout = 800ms;
  const Space signals = grid.create("signals", item_fields);
  const Grid client = deployment->connect({.session_timeout = session_timeout});
  Lock lock = client.space("signals").lock(0).value();
  const EventBrowser unread = client.space("items").event_browser({}, {.buffer_bytes = mebibyte});
  const Listener flooded = client.space("items").listen({}, [](const Event&) {});
  const Mailbox<Event> heard;
  const Listener quiet = client.space("signals").listen({}, heard);
  EXPECT_EQ(brief(heard.next()), "synced");

  std::atomic<bool> enough = false;
  Background flooder([&] {
    for (const auto end = Clock::now() + patience; !enough && Clock::now() < end;)
      flood(items, 500);
  });
  const auto end = Clock::now() + session_timeout * 5 / 4;
  for (Id id = 1; Clock::now() < end; ++id) {
    signals.put(Item{id, id});
    EXPECT_EQ(id_of(heard.next().entry), id);
  }
  EXPECT_TRUE(flooder.is_waiting(0s)) << "the quiet listener had to wait for the flood to end";
  enough = true;
  flooder.join();
  EXPECT_FALSE(signals.lock(0, {.timeout = no_wait}));
  EXPECT_NO_THROW(lock.release());
}

}  // namespace
}  // namespace tuplegrid::test
