#include "tests/contract/mirror.h"
#include "tests/contract/outage.h"

namespace tuplegrid::test {
namespace {

/// A server with a client that outlives it.
class Restartable : public testing::Test {
 protected:
  void start(std::size_t threads, bool durable) {
    server.emplace(ServerOptions{.listen = "127.0.0.1:0",
                                 .data = durable ? std::optional(folder.path()) : std::nullopt,
                                 .member = {.threads = threads},
                                 .log = ignore_message});
    if (client) return client->relay.heal(server->address());
    server->grid().create("items", item_fields);
    client.emplace(server->address());
  }

  void stop() {
    client->relay.cut();
    server.reset();
  }

  Watchdog watchdog;
  TemporaryFolder folder;
  std::optional<Server> server;
  std::optional<RelayedClient> client;
};

/// The numbers of threads before and after.
class Restarts : public Restartable,
                 public testing::WithParamInterface<std::pair<std::size_t, std::size_t>> {
 protected:
  Restarts() { start(GetParam().first, true); }

  void restart() {
    stop();
    start(GetParam().second, true);
    client->lost_sessions.next();
  }
};

INSTANTIATE_TEST_SUITE_P(, Restarts,
                         testing::Values(std::pair(1, 1), std::pair(1, 3), std::pair(3, 2)),
                         [](const auto& row) {
                           return fmt::format("{}_to_{}_threads", row.param.first,
                                              row.param.second);
                         });

TEST_P(Restarts, EndLocksAndEphemeralEntriesAndLeaveHandlesWorking) {
  const Space& items = client->items;
  fill(items, 1, 20);
  Lock lock = lock_next(items, {.order_by = "id"});
  items.put(Item{21}, {.ephemeral = true});
  Browser taker = items.take_browser("id > 10");
  Browser reader = items.get_browser();
  const Version version = items.get(2).value().version();

  restart();
  EXPECT_EQ(matching(items), from_to(1, 20));
  const Lock again = lock_next(items, {.order_by = "id"});
  EXPECT_EQ(again.entry()->deliveries(), 2U);
  EXPECT_GT(again.token(), lock.token());
  EXPECT_ERROR(lock_lost, "", lock.complete());
  EXPECT_GT(items.compare_and_put(version, Item{2}).value(), version);
  EXPECT_EQ(sorted(drain(taker)), from_to(11, 20));
  EXPECT_ERROR(session_lost, "", reader.next(no_wait));
}

TEST_P(Restarts, ResetListeners) {
  const Space& items = client->items;
  fill(items, 1, 50);
  const Mailbox<Event> events;
  const Listener listener = items.listen({}, events);
  EventBrowser news = items.event_browser("id = 1", {.scope = TimeScope::new_entries});
  Mirror mirror;
  ASSERT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(next_events(news, 1), Lines{"synced"});

  restart();
  EXPECT_EQ(next_events(news, 3), (Lines{"stale", "reset", "synced"}));
  items.take(1);
  fill(items, 40, 60);
  EXPECT_EQ(next_events(news, 1), Lines{"take 1=1"});
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.outages(), 1);
  EXPECT_EQ(mirror.resets(), 1);
}

TEST_P(Restarts, LeaveAWaitingWorkerWaiting) {
  LockBrowser jobs = client->items.lock_browser();
  Background worker([&] { EXPECT_EQ(id_of(jobs.next(patience)), 7); });
  Background taker([&] { client->items.take(8, patience); });
  ASSERT_TRUE(taker.is_waiting(5 * moment));
  restart();
  client->items.put(Item{7});
  worker.join();
  EXPECT_ERROR(outcome_unknown, "", taker.join());
}

TEST_P(Restarts, NeverCutACursorShortSilently) {
  fill(client->items, 1, 20'000);
  Cursor cursor = client->items.query();
  restart();
  EXPECT_ERROR(session_lost, "", cursor.to_vector());
}

TEST_P(Restarts, ExtendNeitherALifeNorADelay) {
  constexpr Duration life = 600ms;
  const Space& items = client->items;
  const auto before = Clock::now();
  items.put(Item{1, 1}, {.ttl = life});
  items.put(Item{2, 2}, {.delay = life});
  items.put(Item{3, 3}, {.ttl = 1h});
  const auto after = Clock::now();
  pass_time_until(before + life / 2);
  restart();
  EventBrowser events = items.event_browser();
  Mirror mirror;

  EXPECT_TRUE(items.get(1) || Clock::now() >= before + life);
  pass_time_until(after + life);
  EXPECT_FALSE(items.get(1));
  EXPECT_EQ(id_of(items.take_any("id < 3")), 2);
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(matching(items), Ids{3});
  EXPECT_FALSE(events.next(moment));
}

using RestartsInMemory = Restartable;

TEST_F(RestartsInMemory, MakeOldHandlesFailRatherThanReachAnotherSpace) {
  start(1, false);
  const Space old = client->items;
  old.put(Item{1});
  Lock lock = old.lock(1).value();
  Browser taker = old.take_browser();
  const Mailbox<Error> errors;
  const Listener listener = old.listen({}, [](const Event&) {}, {.on_error = errors});
  Transaction begun = client->grid.transaction();
  begun.put(old, Item{3});

  stop();
  start(1, false);
  client->lost_sessions.next();
  const Space fresh = client->grid.create("items", item_fields);
  fresh.put(Item{1});
  const Lock same_token = fresh.lock(1).value();
  EXPECT_ERROR(no_such_space, "earlier grid", old.put(Item{2}));
  EXPECT_ERROR(no_such_space, "earlier grid", old.count());
  EXPECT_ERROR(no_such_space, "earlier grid", old.definition());
  EXPECT_ERROR(no_such_space, "earlier grid", taker.next(no_wait));
  EXPECT_ERROR(no_such_space, "earlier grid", begun.commit());
  EXPECT_TRUE(is_error(errors.next(), ErrorCode::no_such_space, "earlier grid"));
  EXPECT_ERROR(lock_lost, "", lock.complete());
  EXPECT_TRUE(
      is_error(fresh.batch().complete(std::move(lock)).run().at(0).error, ErrorCode::lock_lost));
  EXPECT_EQ(counts_of(client->grid, "items"), Counts{.locked = 1});
}

}  // namespace
}  // namespace tuplegrid::test
