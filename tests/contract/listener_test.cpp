#include "tests/contract/contract.h"
#include "tests/contract/mirror.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Events);

TEST_P(Events, AreTheInitialValuesThenSyncedThenEachChange) {
  const Version first = items.put(Item{1, 10});
  items.put(Item{2, 99});
  EventBrowser events = items.event_browser("size < 30");
  const Version second = items.put(Item{1, 11});
  const Version third = items.batch().take(1).run().at(0).version;

  Lines lines;
  std::vector<Version> versions;
  while (lines.size() < 4) {
    const Event event = events.next(patience).value();
    lines.push_back(brief(event));
    versions.push_back(event.version());
    EXPECT_EQ(event.key(), event.kind == EventKind::synced ? Key{} : Key{1});
  }
  EXPECT_EQ(lines, (Lines{"initial 1=10", "synced", "put 1=11 was 10", "take 1=11"}));
  EXPECT_EQ(versions, (std::vector<Version>{first, 0, second, third}));
  EXPECT_FALSE(events.next(moment));
}

TEST_P(Events, TellWhenAnEntryEntersAndLeavesTheFilter) {
  EventBrowser events = items.event_browser("size < 30");
  const Mailbox<Event> heard;
  const Listener listener = items.listen("size < 30", heard);
  for (const Value& size : Key{25, 35, 36, 20, nullptr}) items.put({{"id", 1}, {"size", size}});
  items.take(1);
  items.put(Item{1, 0});

  const Lines expected{"synced", "put 1=25", "leave 1=35 was 25", "put 1=20", "leave 1=null was 20",
                       "put 1=0"};
  EXPECT_EQ(next_events(events, expected.size()), expected);
  for (const std::string& line : expected) EXPECT_EQ(brief(heard.next()), line);
}

TEST_P(Events, ComeOfEveryKindOfWriteAndOfNothingElse) {
  EventBrowser events = items.event_browser();
  items.update(1, {.set = {{"size", 1}}, .create = true});
  items.put_if_absent(Item{1, 99});
  items.compare_and_put(Item{1, 99}, Item{1, 99});
  EXPECT_ERROR(invalid_tuple, "size", items.put({{"id", 1}, {"size", "big"}}));
  items.lock(1).value().release();
  items.lock(1).value().release(Item{1, 2});
  items.lock_browser().next().value().complete();
  items.lock(1).value().complete();
  items.put(Item{1, 3});
  items.take_browser().next();
  items.put(Item{1, 4});
  items.clear();
  EXPECT_EQ(next_events(events, 8), (Lines{"synced", "put 1=1", "put 1=2 was 1", "take 1=2",
                                           "put 1=3", "take 1=3", "put 1=4", "take 1=4"}));
}

TEST_P(Events, OfABagCarryTheIdAsTheirKey) {
  const Space bag = grid.create("bag", "word TEXT");
  EventBrowser events = bag.event_browser({}, {.timeout = patience});
  const Id id = bag.add({{"word", "echo"}});
  EXPECT_EQ(events.next().value().kind, EventKind::synced);
  EXPECT_EQ(events.next().value().key(), Key{id});
}

TEST_P(Events, ReachSyncedWithNoWriterWhateverTheNumberOfEntries) {
  fill(items, 1, 4100);
  // Whatever a page holds, a round number of entries or its neighbour fills one exactly.
  for (const std::size_t round : {1, 64, 100, 128, 256, 512, 1000, 1024, 2048, 4096}) {
    for (const std::size_t count : {round - 1, round}) {
      EventBrowser events = items.event_browser({"size <= ?", count}, {.timeout = patience});
      std::size_t initial = 0;
      while (events.next().value().kind == EventKind::initial) ++initial;
      EXPECT_EQ(initial, count);
    }
  }
}

TEST_P(Events, MissNoKeyThatArrivesInAnEmptyPartitionDuringInitialValues) {
  Batch batch = items.batch();
  for (const Id id : from_to(1, 8)) batch.put(Item{id, id, std::string(1 << 20, 'x')});
  run_all(batch);
  EventBrowser events = items.event_browser();
  Mirror mirror;
  for (Id first = 100; first < 2500; first += 300) {
    fill(items, first, first + 299);
    mirror.apply(events.next(patience).value());
  }
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.changes(), 2400);
}

TEST_P(Events, StartAtSyncedWithNew) {
  items.put(Item{1, 1});
  EventBrowser events = items.event_browser({}, {.scope = TimeScope::new_entries});
  items.put(Item{1, 2});
  EXPECT_EQ(next_events(events, 2), (Lines{"synced", "put 1=2 was 1"}));
}

TEST_P(Events, EndAtSyncedWithSnapshot) {
  items.put(Item{1, 1});
  EventBrowser events = items.event_browser({}, {.scope = TimeScope::snapshot});
  items.put(Item{1, 2});
  EXPECT_EQ(next_events(events, 2), (Lines{"initial 1=1", "synced"}));
  EXPECT_FALSE(events.next());
}

TEST_P(Events, ComeInBatchesThatWaitOnlyWhileEmpty) {
  fill(items, 1, 10);
  EventBrowser events = items.event_browser();
  for (std::size_t read = 0; read < 11;) {
    const std::size_t size = events.next_batch(4).size();
    ASSERT_TRUE(size >= 1 && size <= 4) << size;
    read += size;
  }
  EXPECT_TRUE(events.next_batch(4, moment).empty());
}

TEST_P(Events, AreAwaitedUntilTheTimeoutOrAClose) {
  EventBrowser events = items.event_browser({}, {.timeout = moment});
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  const auto start = Clock::now();
  EXPECT_FALSE(events.next());
  EXPECT_GE(Clock::now() - start, moment);

  Background reader([&] { EXPECT_FALSE(events.next(forever)); });
  EXPECT_TRUE(reader.is_waiting());
  events.close();
  reader.join();
  items.put(Item{1});
  EXPECT_FALSE(events.next());
}

TEST_P(Events, ReachEachOfManyFiltersAndNoOther) {
  std::vector<EventBrowser> followers;
  for (const Id id : from_to(0, 199))
    followers.push_back(items.event_browser({"size = ?", id / 2}));
  for (const Id id : from_to(0, 49)) followers[4 * id].close();
  fill(items, 0, 99);
  for (const Id id : from_to(0, 199)) {
    const Lines expected{"synced", fmt::format("put {0}={0}", id / 2)};
    EXPECT_EQ(next_events(followers[id], 2), id % 4 == 0 ? Lines{} : expected);
    EXPECT_FALSE(followers[id].next(no_wait));
  }
}

CONTRACT_SUITE(Callbacks);

TEST_P(Callbacks, RunOnAnotherThreadAndMayCallTheGrid) {
  const Space echoes = grid.create("echoes", item_fields);
  const Listener listener =
      items.listen({}, [&, test = std::this_thread::get_id()](const Event& event) {
        EXPECT_NE(std::this_thread::get_id(), test);
        if (event.kind != EventKind::put) return;
        EXPECT_TRUE(items.event_browser({}, {.scope = TimeScope::snapshot}).next(patience));
        echoes.put(items.take(event.key()).value().tuple());
      });
  fill(items, 1, 20);
  for (const Id id : from_to(1, 20)) EXPECT_EQ(id_of(echoes.take(id, patience)), id);
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(Callbacks, RunOneAtATimeAndInOrderOnTheCallersExecutor) {
  const Mailbox<std::function<void()>> work;
  Ids sizes;
  const auto note = [&, test = std::this_thread::get_id()](const Event& event) {
    EXPECT_EQ(std::this_thread::get_id(), test);
    if (event.kind != EventKind::put) return;
    sizes.push_back(*item_of(event.entry).size);
    if (sizes.back() < 5) items.put(Item{1, sizes.back() + 1});
    // Work that is handed over early must not start a second callback inside this one.
    const std::size_t seen = sizes.size();
    if (work.has_mail(2ms)) work.next()();
    EXPECT_EQ(sizes.size(), seen);
  };
  Listener listener = items.listen({}, note, {.executor = work});
  items.put(Item{1, 1});
  while (sizes.size() < 5) work.next()();

  items.put(Item{1, 6});
  const std::function<void()> late = work.next();
  listener.close();
  late();
  EXPECT_EQ(sizes, from_to(1, 5));
}

TEST_P(Callbacks, AreOverOnceCloseReturns) {
  fill(items, 1, 10);
  const Signal entered;
  const Signal may_leave;
  std::atomic<int> calls = 0;
  Listener listener = items.listen({}, [&](const Event&) {
    entered.raise();
    may_leave.wait();
    ++calls;
  });
  entered.wait();
  int calls_at_close = 0;
  Background closer([&] {
    listener.close();
    calls_at_close = calls;
  });
  EXPECT_TRUE(closer.is_waiting());
  may_leave.raise();
  closer.join();

  fill(items, 1, 10);
  const Mailbox<Event> heard;
  const Listener witness = items.listen({}, heard);
  EXPECT_TRUE(Mirror().catches_up(heard, items));
  EXPECT_GT(calls_at_close, 0);
  EXPECT_EQ(calls, calls_at_close);
  EXPECT_FALSE(listener.error());
}

TEST_P(Callbacks, MayCloseOrDestroyTheirOwnListener) {
  fill(items, 1, 10);
  for (const bool destroy : {false, true}) {
    const Signal assigned;
    const Mailbox<Event> heard;
    std::optional<Listener> listener;
    listener = items.listen({}, [&, heard](const Event& event) {
      assigned.wait();
      destroy ? listener.reset() : listener->close();
      heard(event);
    });
    assigned.raise();
    EXPECT_EQ(heard.next().kind, EventKind::initial);
    EXPECT_FALSE(heard.has_mail());
  }
}

TEST_P(Callbacks, MayCloseTheirGrid) {
  fill(items, 1, 10);
  Grid session = deployment->connect();
  const Space space = session.space("items");
  const Lock lock = space.lock(1).value();
  const Signal listening;
  const Mailbox<Event> heard;
  const Listener listener = space.listen({}, [&, heard](const Event& event) {
    listening.wait();
    session.close();
    heard(event);
  });
  listening.raise();
  heard.next();
  EXPECT_ERROR(closed, "", space.count());
  EXPECT_TRUE(items.lock(1));
  EXPECT_FALSE(heard.has_mail());
}

TEST_P(Callbacks, DoNotStartOnAnExecutorOnceTheirGridIsClosed) {
  const Mailbox<std::function<void()>> work;
  const Mailbox<Event> heard;
  fill(items, 1, 10);
  const Listener listener = items.listen({}, heard, {.executor = work});
  const std::function<void()> late = work.next();
  grid.close();
  late();
  EXPECT_FALSE(heard.has_mail(0s));
}

TEST_P(Callbacks, MayDestroyTheLastHandleOfTheirGrid) {
  std::optional<Grid> session = deployment->connect();
  const Signal issued;
  const Signal destroyed;
  session->space("items").batch().put(Item{1}).run([&, destroyed](const Results&) {
    issued.wait();
    session.reset();
    destroyed.raise();
  });
  issued.raise();
  destroyed.wait();
  EXPECT_EQ(items.count(), 1U);
}

TEST_P(Callbacks, ThatThrowEndTheirOwnListenerAndAreReported) {
  fill(items, 1, 10);
  std::atomic<int> calls = 0;
  const auto fail = [&](const Event&) {
    ++calls;
    throw std::runtime_error("out of cheese");
  };
  const Mailbox<Error> errors;
  const Listener failing = items.listen({}, fail, {.on_error = errors});
  EXPECT_TRUE(is_error(errors.next(), ErrorCode::callback_failed, "out of cheese"));
  EXPECT_TRUE(is_error(failing.error(), ErrorCode::callback_failed, "out of cheese"));

  const Mailbox<Event> heard;
  const Listener healthy = items.listen({}, heard);
  fill(items, 5, 15);
  EXPECT_TRUE(Mirror().catches_up(heard, items));
  EXPECT_EQ(calls, 1);
  EXPECT_FALSE(errors.has_mail(0s));
}

TEST_P(Callbacks, ThatThrowWithNobodyToTellAreLogged) {
  const Mailbox<std::string> log;
  const Grid session =
      deployment->connect({.log = [log](std::string_view line) { log(std::string(line)); }});
  const Space space = session.space("items");
  const Listener listener = space.listen({}, [](const Event&) { throw std::runtime_error("ham"); });
  EXPECT_NE(log.next().find("ham"), std::string::npos);
  space.batch().get(1).run([](const Results&) { throw std::runtime_error("eggs"); });
  EXPECT_NE(log.next().find("eggs"), std::string::npos);
}

}  // namespace
}  // namespace tuplegrid::test
