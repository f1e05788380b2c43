#include "tests/contract/mirror.h"
#include "tests/contract/outage.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE_ON(LostClients, served_deployments());

TEST_P(LostClients, ThatWereWaitingAreGivenNothing) {
  RelayedClient doomed(deployment->address(), short_session);
  Browser browser = doomed.items.take_browser();
  std::deque<Background> waits;
  waits.emplace_back([&] { browser.next(patience); });
  waits.emplace_back([&] { doomed.items.take(1, patience); });
  waits.emplace_back([&] { doomed.items.take_any({}, patience); });
  doomed.items.batch().take(2, patience).run([](const Results&) {});
  ASSERT_TRUE(waits.back().is_waiting(5 * moment));

  doomed.relay.cut();
  ASSERT_TRUE(eventually([&] { return doomed.relay.open_at_server() == 0; }));
  fill(items, 1, 5);
  Browser successor = items.take_browser();
  EXPECT_TRUE(oldest_first(drain(successor), from_to(1, 5)));
  for (Background& wait : waits) EXPECT_THROW(wait.join(), Error);
}

TEST_P(LostClients, LoseTheirLocksAndEphemeralEntriesWhetherKilledOrSilent) {
  for (const auto fault : {&Relay::cut, &Relay::go_silent}) {
    items.put(Item{1});
    RelayedClient doomed(deployment->address(), short_session);
    const Lock lost = lock_next(doomed.items);
    doomed.items.put(Item{2}, {.delay = 1h, .ephemeral = true});
    (doomed.relay.*fault)();

    Lock lock = lock_next(items);
    EXPECT_EQ(lock.entry()->deliveries(), 2U);
    EXPECT_GT(lock.token(), lost.token());
    lock.complete();
    EXPECT_TRUE(eventually([&] { return items.count() == 0; }));
    doomed.relay.heal();
  }
}

TEST_P(LostClients, AreNotThoseThatAreMerelyIdle) {
  const RelayedClient idle(deployment->address(), short_session);
  Lock lock = idle.items.lock(1).value();
  Background waiter([&] { EXPECT_EQ(id_of(idle.items.take(2, patience)), 2); });
  EXPECT_FALSE(items.lock(1, {.timeout = short_session * 3 / 2}));
  items.put(Item{2});
  waiter.join();
  EXPECT_NO_THROW(lock.release());
  EXPECT_FALSE(idle.lost_sessions.has_mail(0s));
}

TEST_P(LostClients, ThatWakeCannotTouchWhatTheyHeld) {
  fill(items, 1, 4);
  RelayedClient sleeper(deployment->address(), short_session);
  std::vector<Lock> lost = sleeper.items.lock_browser().next_batch(4, patience);
  ASSERT_EQ(lost.size(), 4U);
  sleeper.relay.go_silent();
  std::vector<Lock> held;
  while (held.size() < 4) held.push_back(lock_next(items));

  sleeper.relay.heal();
  EXPECT_ERROR(lock_lost, "", lost[0].release(Item{ids_of(lost)[0], 99}));
  EXPECT_ERROR(lock_lost, "", lost[1].complete());
  EXPECT_ERROR(lock_lost, "", lost[2].release());
  Transaction done = sleeper.grid.transaction();
  done.put(sleeper.items, Item{5});
  done.complete(lost[3]);
  EXPECT_ERROR(lock_lost, "", done.commit());
  EXPECT_EQ(counts_of(grid, "items"), Counts{.locked = 4});
  EXPECT_EQ(matching(items, "size = id"), from_to(1, 4));
}

TEST_P(LostClients, KnowThatTheirLocksAreLostWhileTheyAreStillCutOff) {
  RelayedClient client(deployment->address(), short_session);
  Lock lock = client.items.lock(1).value();
  client.relay.cut();
  EXPECT_ERROR(unavailable, client.relay.address(), client.items.count());
  EXPECT_ERROR(lock_lost, "", lock.complete());
}

TEST_P(LostClients, ThatWaitedForALockLeaveItToTheNextWaiter) {
  Lock holder = items.lock(1).value();
  RelayedClient doomed(deployment->address(), short_session);
  doomed.items.put(Item{1000}, {.ephemeral = true});
  Background first([&] { doomed.items.lock(1, {.timeout = forever}); });
  ASSERT_TRUE(first.is_waiting(5 * moment));
  Background second([&] { EXPECT_TRUE(items.lock(1, {.timeout = patience})); });

  doomed.relay.go_silent();
  ASSERT_TRUE(eventually([&] { return !items.get(1000); }));
  holder.release();
  second.join();
  doomed.relay.heal();
  EXPECT_THROW(first.join(), Error);
}

TEST_P(LostClients, AreToldOnceAndGoOnWithANewSession) {
  fill(items, 1, 2);
  RelayedClient client(deployment->address(), short_session);
  const std::uint64_t former = client.grid.session_id();
  Browser reader = client.items.get_browser();
  Browser of_snapshot = client.items.take_browser({}, {.scope = TimeScope::snapshot});
  Browser taker = client.items.take_browser("id = 1");
  EventBrowser events = client.items.event_browser();
  Mirror mirror;
  ASSERT_TRUE(mirror.catches_up(events, items));
  client.items.put(Item{3}, {.ephemeral = true});

  client.relay.cut();
  ASSERT_TRUE(eventually([&] { return !items.get(3); }));
  client.relay.heal();
  client.lost_sessions.next();
  EXPECT_NE(client.grid.session_id(), former);
  client.items.put(Item{7});
  EXPECT_ERROR(session_lost, "", reader.next(no_wait));
  EXPECT_ERROR(session_lost, "", of_snapshot.next());
  EXPECT_EQ(id_of(taker.next(no_wait)), 1);
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.resets(), 1);
  EXPECT_FALSE(client.lost_sessions.has_mail());
}

CONTRACT_SUITE_ON(LostServers, served_deployments());

void expect_errors_after(const RelayedClient& client, const std::function<void()>& fault) {
  const Space& space = client.items;
  LockBrowser browser = space.lock_browser();
  EventBrowser events = space.event_browser();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  const Mailbox<Results> parked;
  space.batch().take(1, forever).run(parked);
  Background taker([&] { space.take(1, forever); });
  Background worker([&] { browser.next(); });
  ASSERT_TRUE(taker.is_waiting(5 * moment));

  fault();
  EXPECT_ERROR(outcome_unknown, "may or may not", taker.join());
  EXPECT_ERROR(unavailable, "", worker.join());
  EXPECT_TRUE(is_error(parked.next().at(0).error, ErrorCode::outcome_unknown));
  EXPECT_ERROR(unavailable, client.relay.address(), space.put(Item{1}));
  EXPECT_ERROR(unavailable, "", space.event_browser());
  EXPECT_EQ(next_events(events, 1), Lines{"stale"});
  EXPECT_FALSE(events.next(moment));
}

TEST_P(LostServers, ThatAreKilledEndCallsWithAnErrorAndLeaveListenersStale) {
  RelayedClient client(deployment->address(), short_session);
  expect_errors_after(client, [&] { client.relay.cut(); });
}

TEST_P(LostServers, ThatGoSilentDoTheSame) {
  RelayedClient client(deployment->address(), short_session);
  expect_errors_after(client, [&] { client.relay.go_silent(); });
}

TEST_P(LostServers, DoNotHoldUpAClose) {
  RelayedClient client(deployment->address(), 1h);
  EventBrowser events = client.items.event_browser();
  Lock lock = client.items.lock(1).value();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  client.relay.cut();
  EXPECT_EQ(next_events(events, 1), Lines{"stale"});
  const Mailbox<Results> queued;
  client.items.batch().put(Item{2}).run(queued);
  std::deque<Background> waits;
  waits.emplace_back([&] { client.items.put(Item{3}); });
  waits.emplace_back([&] { client.items.event_browser(); });
  waits.emplace_back([&] { events.next(); });
  ASSERT_TRUE(waits.front().is_waiting());

  client.grid.close();
  for (Background& wait : waits) EXPECT_ERROR(closed, "", wait.join());
  ASSERT_TRUE(queued.has_mail(0s));
  EXPECT_TRUE(is_error(queued.next().at(0).error, ErrorCode::closed));
  EXPECT_ERROR(lock_lost, "", lock.release());
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(LostServers, ThatAreSilentHoldUpACloseForABoundedTime) {
  RelayedClient client(deployment->address(), short_session);
  client.relay.go_silent();
  Background writer([&] { client.items.put(Item{1}); });
  ASSERT_TRUE(writer.is_waiting());
  client.grid.close();
  EXPECT_ERROR(outcome_unknown, "", writer.join());
}

}  // namespace
}  // namespace tuplegrid::test
