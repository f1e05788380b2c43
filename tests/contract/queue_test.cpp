#include "tests/contract/contract.h"

namespace tuplegrid::test {
namespace {

Timestamp now() {
  return std::chrono::floor<Timestamp::duration>(std::chrono::system_clock::now());
}

std::string reason_of(const std::optional<Entry>& letter) {
  return letter.value().tuple().get<std::string>("_reason");
}

CONTRACT_SUITE(Leases);

TEST_P(Leases, RunOutAndFenceTheirHolder) {
  items.put(Item{1, 5});
  const auto start = Clock::now();
  std::vector<Lock> former;
  for (int round = 0; round < 5; ++round) former.push_back(lock_next(items, {.lease = 5ms}));
  const Lock holder = lock_next(items);
  EXPECT_GE(Clock::now() - start, 5 * 5ms);
  EXPECT_EQ(holder.entry()->deliveries(), 6U);
  EXPECT_GT(holder.token(), former.back().token());
  EXPECT_ERROR(lock_lost, "", former[0].complete());
  EXPECT_ERROR(lock_lost, "", former[1].release(Item{1, 6}));
  EXPECT_ERROR(lock_lost, "", former[2].fail("late"));
  EXPECT_ERROR(lock_lost, "", former[3].extend(1h));
  former.clear();
  EXPECT_EQ(counts_of(grid, "items"), Counts{.locked = 1});
}

TEST_P(Leases, OnAKeyLetWaitingWritesThrough) {
  const Lock lock = items.lock(1, {.lease = moment}).value();
  items.put(Item{1});
  EXPECT_EQ(counts_of(grid, "items"), Counts{.ready = 1});
}

TEST_P(Leases, CanBeLengthenedShortenedAndNeverOutliveTheirLock) {
  constexpr Duration lease = 200ms;
  Lock extended = items.lock(1, {.lease = lease}).value();
  extended.extend(1h);
  items.lock(2, {.lease = lease}).value().release();
  const Lock successor = items.lock(2).value();
  EXPECT_FALSE(items.lock(2, {.timeout = lease + moment}));
  EXPECT_FALSE(items.lock(1, {.timeout = no_wait}));
  EXPECT_ERROR(invalid_argument, "lease", extended.extend(no_wait));
  extended.extend(1ms);
  EXPECT_TRUE(items.lock(1, {.timeout = patience}));
}

CONTRACT_SUITE(Failures);

TEST_P(Failures, BackOffForEverLongerUpToALimit) {
  const Space jobs = grid.create("jobs", item_fields, {.back_off = 8ms, .max_back_off = 32ms});
  jobs.put(Item{1});
  Lock job = lock_next(jobs);
  for (const Duration wait : {8ms, 16ms, 32ms, 32ms}) {
    const auto start = Clock::now();
    job.fail("again");
    job = lock_next(jobs);
    EXPECT_GE(Clock::now() - start, wait);
  }
  EXPECT_EQ(job.entry()->deliveries(), 5U);

  const Space capped = grid.create("capped", item_fields, {.back_off = 1h, .max_back_off = 1ms});
  capped.put(Item{1});
  lock_next(capped).fail("again");
  EXPECT_EQ(lock_next(capped).entry()->deliveries(), 2U);
}

TEST_P(Failures, LeaveTheEntryDelayedByDefault) {
  items.put(Item{1});
  lock_next(items).fail("no");
  EXPECT_EQ(counts_of(grid, "items"), Counts{.delayed = 1});
  EXPECT_EQ(items.definition().options.back_off, 1s);
  EXPECT_EQ(items.definition().options.max_back_off, 5min);
}

TEST_P(Failures, AreCountedButNotHandBacksOrLocksByKey) {
  items.put(Item{1});
  const auto deliveries = [&] { return items.get(1).value().deliveries(); };
  lock_next(items).release();
  lock_next(items).release(Item{1, 5});
  EXPECT_TRUE(items.lock(1));
  EXPECT_EQ(deliveries(), 0U);
  lock_next(items);
  items.update(1, {.set = {{"size", 6}}});
  EXPECT_EQ(deliveries(), 1U);
  items.put(Item{1});
  EXPECT_EQ(deliveries(), 0U);
}

CONTRACT_SUITE(DeadLetters);

const SpaceOptions one_try{.max_deliveries = 1, .dead_letter = "dead"};

TEST_P(DeadLetters, KeepTheFieldsTheReasonTheCountAndTheTime) {
  const Space jobs = grid.create("jobs", item_fields,
                                 {.max_deliveries = 3, .dead_letter = "dead", .back_off = no_wait});
  const Space dead = grid.space("dead");
  EXPECT_TRUE(dead.definition().key.empty());
  EventBrowser events = dead.event_browser();
  const Item item{1, 5, "red", 0.5};
  jobs.put(item);
  const Timestamp start = now();
  for (const char* reason : {"first", "second"}) lock_next(jobs).fail(reason);
  lock_next(jobs).release();
  EXPECT_EQ(dead.count(), 0U);
  lock_next(jobs).fail("third");

  EXPECT_EQ(jobs.count(), 0U);
  const std::optional<Entry> letter = dead.get_any({});
  EXPECT_EQ(item_of(letter), item);
  EXPECT_EQ(reason_of(letter), "third");
  EXPECT_EQ(letter->tuple().get<int>("_deliveries"), 3);
  EXPECT_LT(abs(letter->tuple().get<Timestamp>("_failed_at") - start), patience);
  EXPECT_EQ(next_events(events, 2), (Lines{"synced", "put 1=5"}));
}

TEST_P(DeadLetters, SayHowTheLastDeliveryEnded) {
  const Space jobs = grid.create("jobs", item_fields, one_try);
  const Space dead = grid.space("dead");
  const auto next_reason = [&] { return reason_of(dead.take_any({}, patience)); };
  jobs.put(Item{1});
  lock_next(jobs);
  EXPECT_EQ(next_reason(), "its lock was dropped without complete()");
  jobs.put(Item{1});
  const Lock leased = lock_next(jobs, {.lease = 1ms});
  EXPECT_EQ(next_reason(), "its lease ran out");
  jobs.put(Item{1});
  Grid worker = deployment->connect();
  const Lock orphaned = lock_next(worker.space("jobs"));
  worker.close();
  EXPECT_EQ(next_reason(), "its holder's session ended");
  jobs.put(Item{1});
  jobs.batch().fail(lock_next(jobs), "\xff" + std::string(20'000, 'x')).run();
  EXPECT_EQ(next_reason(), "\uFFFD" + std::string(8189, 'x'));
  jobs.put(Item{1});
  lock_next(jobs).complete();
  EXPECT_EQ(dead.count() + jobs.count(), 0U);
}

TEST_P(DeadLetters, ThatHaveNowhereToGoStayUndeliverable) {
  const Space jobs = grid.create("jobs", item_fields, one_try);
  grid.drop("dead");
  jobs.put(Item{1});
  lock_next(jobs).fail("no");
  EXPECT_EQ(counts_of(grid, "jobs"), Counts{.undeliverable = 1});
  EXPECT_FALSE(jobs.take_any({}));
  EXPECT_FALSE(jobs.lock_browser().next(moment));

  grid.create("jobs", item_fields, one_try);
  EXPECT_EQ(matching(grid.space("dead")), Ids{1});
  EXPECT_EQ(jobs.count(), 0U);
}

TEST_P(DeadLetters, NeverGoToAKeyedSpaceThatHasTakenTheName) {
  const Space jobs = grid.create("jobs", "name TEXT", one_try);
  Definition keyed = grid.space("dead").definition();
  keyed.key = {"name"};
  grid.drop("dead");
  const Space namesake = grid.create(keyed);
  jobs.put({{"name", "a"}});
  lock_next(jobs).fail("no");
  EXPECT_EQ(counts_of(grid, "jobs"), Counts{.undeliverable = 1});
  EXPECT_EQ(namesake.count(), 0U);
}

TEST_P(DeadLetters, StayWhenTheirSpaceIsFull) {
  const Space dead = grid.create("dead", "id INTEGER", {.capacity = 1});
  const Space jobs = grid.create("jobs", item_fields,
                                 {.capacity = 10, .max_deliveries = 1, .dead_letter = "dead"});
  fill(jobs, 1, 2);
  for (int round = 0; round < 2; ++round) lock_next(jobs).fail("no");
  EXPECT_EQ(matching(dead), Ids{1});
  EXPECT_EQ(counts_of(grid, "jobs"), Counts{.undeliverable = 1});
}

TEST_P(DeadLetters, NeverPassTheirCapacityAndMoveOnceThereIsRoom) {
  const Space dead = grid.create("dead", "id INTEGER, _failed_at TIMESTAMP", {.capacity = 3});
  const Space jobs =
      grid.create("jobs", "id INTEGER PRIMARY KEY", {.max_deliveries = 1, .dead_letter = "dead"});
  for (Id id = 1; id <= 5; ++id) jobs.put({{"id", id}});
  for (Id id = 1; id <= 5; ++id) lock_next(jobs).fail("no");
  EXPECT_LE(dead.count(), 3U);
  std::uint64_t letters = 0;
  EXPECT_TRUE(eventually([&] { return (letters += dead.clear()) == 5; }));
  EXPECT_EQ(jobs.count(), 0U);
}

TEST_P(DeadLetters, GoBackForAsLongAsTheyFit) {
  const Space jobs =
      grid.create("jobs", item_fields, {.capacity = 4, .max_deliveries = 1, .dead_letter = "dead"});
  fill(jobs, 1, 4);
  for (Id id = 1; id <= 4; ++id) lock_next(jobs).fail("no");
  jobs.put(Item{9});
  EXPECT_ERROR(full, "jobs", grid.redrive("jobs"));
  EXPECT_EQ(jobs.count(), 4U);
  EXPECT_EQ(grid.space("dead").count(), 1U);
}

TEST_P(DeadLetters, GetTheFieldsThatTheirSourceGains) {
  const Space jobs = grid.create("jobs", "id INTEGER", one_try);
  grid.alter("jobs", {.add_fields = "note TEXT"});
  jobs.add({{"id", 1}, {"note", "kept"}});
  lock_next(jobs).fail("no");
  EXPECT_EQ(grid.redrive("jobs", "note = 'kept'"), 1U);
  EXPECT_EQ(matching(jobs, "note = 'kept'"), Ids{1});
}

TEST_P(DeadLetters, GoBackAsNewEntriesUnlessTheirKeyHasOne) {
  const Space jobs = grid.create("jobs", item_fields, one_try);
  constexpr Id last = 600;
  fill(jobs, 1, last);
  Batch failures = jobs.batch();
  for (Lock& job : jobs.lock_browser().next_batch(last)) failures.fail(std::move(job), "no");
  run_all(failures);
  jobs.batch().put(Item{1, -1}).put(Item{2, -2}).run();
  const Lock being_done = jobs.lock(2).value();

  EXPECT_EQ(grid.redrive("dead", "id > 590"), 10U);
  EXPECT_EQ(grid.redrive("jobs"), last - 12U);
  EXPECT_EQ(matching(grid.space("dead")), (Ids{1, 2}));
  EXPECT_EQ(matching(jobs, "size = id"), from_to(3, last));
  EXPECT_EQ(lock_next(jobs, {.order_by = "id DESC"}).entry()->deliveries(), 1U);
  EXPECT_ERROR(invalid_argument, "dead-letter", grid.redrive("items"));
}

TEST_P(DeadLetters, NeedOptionsThatMakeSense) {
  const auto create = [&](const SpaceOptions& options) { grid.create("a", item_fields, options); };
  EXPECT_ERROR(invalid_definition, "together", create({.max_deliveries = 1}));
  EXPECT_ERROR(invalid_definition, "together", create({.dead_letter = "dead"}));
  EXPECT_ERROR(invalid_definition, "at least", create({.max_deliveries = 0, .dead_letter = "d"}));
  EXPECT_ERROR(invalid_definition, "own", create({.max_deliveries = 1, .dead_letter = "a"}));
  EXPECT_ERROR(definition_conflict, "bag", create({.max_deliveries = 1, .dead_letter = "items"}));
  EXPECT_EQ(grid.spaces().size(), 1U);
}

CONTRACT_SUITE(Delays);

TEST_P(Delays, HideAnEntryFromTakeAndLockBrowsersAlone) {
  items.put(Item{1}, {.delay = 1h});
  items.put(Item{2}, {.at = now() + 1h});
  items.put(Item{3}, {.delay = 1h, .at = now() - 1h});
  items.put(Item{4}, {.at = Timestamp::max()});
  EXPECT_FALSE(items.take_any({}));
  EXPECT_FALSE(items.lock_browser().next(moment));
  EXPECT_EQ(counts_of(grid, "items"), Counts{.delayed = 4});
  EXPECT_EQ(matching(items), from_to(1, 4));
  Browser reader = items.get_browser();
  EXPECT_EQ(sorted(drain(reader)), from_to(1, 4));
  EXPECT_TRUE(items.take(4));

  items.update(1, {.set = {{"size", 1}}});
  items.put(Item{2});
  items.put(Item{3}, {.at = now() - 1h});
  Browser taker = items.take_browser();
  EXPECT_EQ(sorted(drain(taker)), (Ids{2, 3}));
}

TEST_P(Delays, EndByThemselvesAndWakeAWaiterWithNoEvent) {
  EventBrowser events = items.event_browser();
  auto start = Clock::now();
  items.put(Item{1, 1}, {.delay = 2 * moment});
  Lock job = lock_next(items);
  EXPECT_GE(Clock::now() - start, 2 * moment);
  start = Clock::now();
  job.release(2 * moment);
  job = lock_next(items);
  job.release(Item{1, 2}, 2 * moment);
  EXPECT_EQ(id_of(items.take_any({}, patience)), 1);
  EXPECT_GE(Clock::now() - start, 4 * moment);
  EXPECT_EQ(next_events(events, 4), (Lines{"synced", "put 1=1", "put 1=2 was 1", "take 1=2"}));
}

TEST_P(Delays, HoldBackTheTimeToLive) {
  items.put(Item{1}, {.ttl = 1ms, .delay = 1h});
  const auto start = Clock::now();
  items.put(Item{2}, {.ttl = 2 * moment, .delay = 2 * moment});
  EXPECT_TRUE(eventually([&] { return !items.get(2); }));
  EXPECT_GE(Clock::now() - start, 4 * moment);
  EXPECT_TRUE(items.get(1));
}

CONTRACT_SUITE(SerialBy);

TEST_P(SerialBy, OffersOnlyTheOldestEntryOfEachValue) {
  int spaces = 0;
  for (const char* key : {"", ", PRIMARY KEY (id)", ", PRIMARY KEY (colour, id)"}) {
    SCOPED_TRACE(key);
    const Space jobs =
        grid.create(std::to_string(++spaces), "id INTEGER, colour TEXT" + std::string(key),
                    {.back_off = 1h, .serial_by = "colour"});
    for (const Id id : from_to(1, 6)) jobs.put({{"id", id}, {"colour", id % 2 ? "odd" : "even"}});
    LockBrowser browser = jobs.lock_browser({}, {.order_by = "id", .timeout = no_wait});
    EXPECT_FALSE(jobs.take_any("id > 2"));
    std::vector<Lock> leaders = browser.next_batch(6);
    ASSERT_EQ(ids_of(leaders), (Ids{1, 2}));
    EXPECT_FALSE(browser.next());
    leaders[1].fail("later");
    leaders[0].complete();
    EXPECT_EQ(ids_of(browser.next_batch(6)), Ids{3});
    EXPECT_EQ(jobs.clear("id IN (2, 3)"), 2U);
    EXPECT_EQ(ids_of(browser.next_batch(6)), (Ids{4, 5}));
  }
}

TEST_P(SerialBy, PassesOverNullsAndExpiredLeadersAndFixesItsField) {
  const Space jobs = grid.create("jobs", item_fields, {.serial_by = "colour"});
  fill(jobs, 1, 2);
  EXPECT_EQ(jobs.lock_browser().next_batch(2).size(), 2U);
  jobs.put(Item{3, 0, "red"}, {.ttl = moment});
  jobs.put(Item{4, 0, "red"});
  EXPECT_ERROR(invalid_tuple, "serial-by", jobs.update(4, {.set = {{"colour", "blue"}}}));
  EXPECT_EQ(id_of(jobs.take_any("id = 4", patience)), 4);
  EXPECT_FALSE(jobs.get(3));
}

TEST_P(SerialBy, FinishesEachValuesJobsInOrderAmongManyWorkers) {
  const Space jobs =
      grid.create("jobs", "id INTEGER, lane INTEGER", {.back_off = 1ms, .serial_by = "lane"});
  constexpr Id lanes = 5;
  constexpr Id total = 150;
  Batch batch = jobs.batch();
  for (Id id = 0; id < total; ++id) batch.put({{"id", id}, {"lane", id % lanes}});
  run_all(batch);
  std::array<std::atomic<Id>, lanes> finished{};
  in_parallel(4, [&](int) {
    LockBrowser browser = jobs.lock_browser();
    while (jobs.count() > 0) {
      std::optional<Lock> job = browser.next(moment);
      if (!job) continue;
      const Id id = id_of(job);
      if (id % 7 == 0 && job->entry()->deliveries() == 1) {
        job->fail("once");
        continue;
      }
      EXPECT_EQ(finished[id % lanes]++, id / lanes);
      job->complete();
    }
  });
  for (const auto& count : finished) EXPECT_EQ(count, total / lanes);
}

}  // namespace
}  // namespace tuplegrid::test
