#include "tests/contract/mirror.h"
#include "tests/contract/outage.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE_ON(Reconnects, served_deployments());

TEST_P(Reconnects, GiveEachRequestOneEffectWhenItOrItsReplyIsDropped) {
  for (const Relay::Way way : {Relay::requests, Relay::replies}) {
    RelayedClient client(deployment->address());
    const std::uint64_t session = client.grid.session_id();
    const std::string name = fmt::format("bag {}", static_cast<int>(way));
    const auto dropping = [&](const auto& call) {
      client.items.count();
      const int strikes = client.relay.strikes();
      client.relay.cut_after(way, 0);
      call();
      EXPECT_EQ(client.relay.strikes(), strikes + 1);
    };
    fill(items, 1, 4);
    const Version version = items.get(2).value().version();
    const Space bag = client.grid.create(name, "size INTEGER");
    Browser taker = client.items.take_browser({}, {.order_by = "id DESC"});
    std::optional<Lock> lock;

    dropping([&] { EXPECT_EQ(id_of(client.items.take(1)), 1); });
    dropping([&] { EXPECT_TRUE(client.items.compare_and_put(version, Item{2, 20})); });
    dropping([&] { bag.add({{"size", 1}}); });
    dropping([&] { client.items.update(2, {.add = {{"size", 1}}}); });
    dropping([&] { EXPECT_EQ(id_of(taker.next(no_wait)), 4); });
    dropping([&] { lock = client.items.lock(3, {.timeout = no_wait}); });
    Transaction done = client.grid.transaction();
    done.put(bag, {{"size", 2}});
    done.complete(lock.value());
    dropping([&] { done.commit(); });
    EXPECT_EQ(matching(items), Ids{2});
    EXPECT_EQ(item_of(items.get(2)).size, 21);
    dropping([&] { EXPECT_EQ(bag.clear(), 2U); });
    dropping([&] { client.grid.drop(name); });
    EXPECT_EQ(client.grid.session_id(), session);
  }
}

TEST_P(Reconnects, KeepLocksEphemeralEntriesBrowsersAndWaits) {
  fill(items, 1, 3);
  RelayedClient client(deployment->address());
  Lock lock = client.items.lock(1).value();
  client.items.put(Item{4}, {.ephemeral = true});
  Browser reader = client.items.get_browser("id < 4", {.order_by = "id"});
  EXPECT_EQ(id_of(reader.next()), 1);
  Browser taker = client.items.take_browser("id = 6");
  Background by_key([&] { EXPECT_EQ(id_of(client.items.take(5, patience)), 5); });
  Background by_filter([&] { EXPECT_EQ(id_of(taker.next(patience)), 6); });
  ASSERT_TRUE(by_key.is_waiting(3 * moment));

  client.relay.cut();
  ASSERT_TRUE(eventually([&] { return client.relay.open_at_server() == 0; }));
  fill(items, 5, 6);
  EXPECT_EQ(matching(items), from_to(1, 6));
  client.relay.heal();
  by_key.join();
  by_filter.join();
  EXPECT_EQ(drain(reader), (Ids{2, 3}));
  lock.complete();
  EXPECT_EQ(matching(items), from_to(2, 4));
  EXPECT_FALSE(client.lost_sessions.has_mail(0s));
}

TEST_P(Reconnects, DeliverWhatWasTakenWhileRepliesWereHeldUp) {
  RelayedClient client(deployment->address());
  Browser taker = client.items.take_browser("id = 1");
  items.put(Item{1});
  std::optional<Entry> taken;
  client.relay.delay(Relay::replies);
  Background late([&] { taken = client.items.take(1, 1ms); });
  ASSERT_TRUE(eventually([&] { return items.count() == 0; }));
  client.relay.cut();
  items.put(Item{1, 2});
  client.relay.heal();
  late.join();
  EXPECT_EQ(item_of(taken), Item{1});
  EXPECT_EQ(item_of(taker.next(no_wait)), (Item{1, 2}));
}

TEST_P(Reconnects, IgnoreRequestsThatArriveLateOnASilentConnection) {
  RelayedClient client(deployment->address(), 4 * short_session);
  EventBrowser events = client.items.event_browser("id = 0");
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  client.relay.delay(Relay::requests);
  const Update count{.add = {{"size", 1}}, .create = true};
  Background blocking([&] { client.items.update(1, count); });
  ASSERT_TRUE(blocking.is_waiting());
  const Mailbox<Results> done;
  client.items.batch().update(1, count).run(done);
  EXPECT_EQ(next_events(events, 1), Lines{"stale"});

  client.relay.heal();
  blocking.join();
  EXPECT_FALSE(done.next().at(0).error);
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  EXPECT_EQ(item_of(items.get(1)).size, 2);
}

TEST_P(Reconnects, KeepTheOrderOfWritesThatWaitedForALock) {
  Lock lock = items.lock(1).value();
  RelayedClient client(deployment->address());
  client.items.batch().put(Item{1, 1}).run({});
  client.items.get(1);
  client.relay.cut();
  ASSERT_TRUE(eventually([&] { return client.relay.open_at_server() == 0; }));
  lock.release();
  client.items.batch().update(1, {.add = {{"size", 10}}}).run({});
  client.relay.heal();
  EXPECT_EQ(item_of(client.items.update(1, {.add = {{"size", 100}}})).size, 111);
}

TEST_P(Reconnects, LetListenersGoOnWhereTheyStopped) {
  RelayedClient client(deployment->address());
  EventBrowser events = client.items.event_browser();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  client.relay.delay(Relay::replies);
  items.put(Item{1, 1});
  client.relay.cut();
  EXPECT_EQ(next_events(events, 1), Lines{"stale"});
  items.put(Item{1, 2});
  items.take(1);
  EXPECT_FALSE(events.next(moment));
  client.relay.heal();
  EXPECT_EQ(next_events(events, 4), (Lines{"put 1=1", "put 1=2 was 1", "take 1=2", "synced"}));
}

TEST_P(Reconnects, LeaveAListenerStaleIfItIsCutOffAgainBeforeItReads) {
  RelayedClient client(deployment->address());
  EventBrowser events = client.items.event_browser();
  EventBrowser witness = client.items.event_browser();
  for (EventBrowser* each : {&events, &witness}) EXPECT_EQ(next_events(*each, 1), Lines{"synced"});
  client.relay.cut();
  for (EventBrowser* each : {&events, &witness}) EXPECT_EQ(next_events(*each, 1), Lines{"stale"});
  client.relay.heal();
  EXPECT_EQ(next_events(witness, 1), Lines{"synced"});
  client.relay.cut();
  EXPECT_EQ(next_events(witness, 1), Lines{"stale"});

  std::string state = "stale";
  while (const auto event = events.next(no_wait)) state = brief(*event);
  EXPECT_EQ(state, "stale");
}

TEST_P(Reconnects, ResetAListenerThatMissedMoreThanItsBuffer) {
  fill(items, 1, 100);
  RelayedClient client(deployment->address());
  EventBrowser events = client.items.event_browser({}, {.buffer_bytes = 16 << 10});
  Mirror mirror;
  ASSERT_TRUE(mirror.catches_up(events, items));
  client.relay.cut();
  mirror.apply(events.next(patience).value());
  EXPECT_EQ(mirror.outages(), 1);
  fill(items, 50, 5000);
  items.clear("id < 20 OR id > 200");

  client.relay.heal();
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.resets(), 1);
  EXPECT_FALSE(client.lost_sessions.has_mail(0s));
}

TEST_P(Reconnects, LetACursorGoOnFromItsInstant) {
  constexpr Id last = 20'000;
  fill(items, 1, last);
  RelayedClient client(deployment->address());
  Cursor cursor = client.items.query();
  items.clear();
  client.relay.cut_after(Relay::replies, 1000);
  EXPECT_TRUE(sorted(ids_of(std::move(cursor))) == from_to(1, last));
  EXPECT_EQ(client.relay.strikes(), 1);
}

}  // namespace
}  // namespace tuplegrid::test
