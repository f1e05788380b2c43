// Semaphores, barriers, shared data and streams.

#include "tests/patterns/child.h"
#include "tuplegrid/patterns/barrier.h"
#include "tuplegrid/patterns/semaphore.h"
#include "tuplegrid/patterns/shared_data.h"
#include "tuplegrid/patterns/streams.h"

namespace tuplegrid::test {
namespace {

using namespace patterns;

CONTRACT_SUITE(Coordination);
CONTRACT_SUITE_ON(CoordinatingProcesses, deployments_with_an_address());
CONTRACT_SUITE_ON(CoordinationUnderFaults, served_deployments());

constexpr int processes = 3;
constexpr int turns = 25;

Value one_more(const Value& present) { return present.as<std::optional<Id>>().value_or(0) + 1; }

TEST_P(Coordination, ASemaphoreGivesNoMoreThanItsPermits) {
  const Semaphore semaphore(grid, "printers", 2);
  std::optional<Permit> first = semaphore.acquire();
  std::optional<Permit> second = Semaphore(grid, "printers", 2).acquire();
  EXPECT_NE(first->number(), second->number());
  EXPECT_FALSE(Semaphore(grid, "printers", 2).acquire(moment));
  const std::uint64_t token = first->token();
  Background waiter([&] { EXPECT_GT(semaphore.acquire().value().token(), token); });
  first->release();
  waiter.join();
  EXPECT_ERROR(lock_lost, "", first->release());
  first = semaphore.acquire(no_wait);
  EXPECT_TRUE(first);
  EXPECT_ERROR(definition_conflict, "", Semaphore(grid, "printers", 3));
  EXPECT_ERROR(invalid_argument, "not 0", Semaphore(grid, "none", 0));
}

const Role permit_user([](const Grid& grid, const std::string&) {
  const Semaphore semaphore(grid, "printers", 2);
  const Space items = grid.space("items");
  for (int turn = 0; turn < turns; ++turn) {
    Permit permit = semaphore.acquire().value();
    if (item_of(items.update(0, {.add = {{"size", 1}, {"weight", 1}}, .create = true})).size > 2) {
      throw std::runtime_error("there are more holders than permits");
    }
    items.update(0, {.add = {{"size", -1}}});
    permit.release();
  }
});

TEST_P(CoordinatingProcesses, ShareASemaphoreThatEachOfThemCreates) {
  in_processes(*deployment, permit_user, processes);
  EXPECT_EQ(item_of(items.get(0)).weight, processes * turns);
}

const Role holder(
    [](const Grid& grid, const std::string&) {
      const std::optional<Permit> permit = Semaphore(grid, "printers", 1).acquire();
      const std::optional<Claim> claim = QueueStream(grid, "jobs").claim();
      hold_until_killed();
    },
    short_session);

TEST_P(CoordinatingProcesses, GetBackThePermitAndTheElementOfOneThatIsKilled) {
  const Semaphore semaphore(grid, "printers", 1);
  const QueueStream jobs(grid, "jobs");
  jobs.append("job");
  Child victim(*deployment, holder);
  victim.await_ready();
  EXPECT_FALSE(semaphore.acquire(no_wait));
  EXPECT_FALSE(jobs.take(no_wait));
  victim.kill();
  EXPECT_TRUE(semaphore.acquire(patience));
  EXPECT_EQ(jobs.take(patience), Value("job"));
}

TEST_P(Coordination, ABarrierForgetsOneWhoTimedOut) {
  const Barrier barrier(grid, "gate", 2);
  EXPECT_FALSE(barrier.wait(moment));
  EXPECT_FALSE(barrier.wait(no_wait));
  in_parallel(2, [&](int) { EXPECT_EQ(barrier.wait(), 1); });
  EXPECT_EQ(barrier.space().count(), 1);
  EXPECT_EQ(Barrier(grid, "alone", 1).wait(no_wait), 1);
  EXPECT_ERROR(definition_conflict, "", Barrier(grid, "gate", 3));
}

TEST_P(Coordination, ABarrierPassesACrowdInWholeGroups) {
  const Barrier barrier(grid, "gate", 3);
  Ids rounds(9);
  in_parallel(9, [&](int caller) { rounds[caller] = barrier.wait().value(); });
  EXPECT_EQ(sorted(rounds), Ids({1, 1, 1, 2, 2, 2, 3, 3, 3}));
}

const Role stepper([](const Grid& grid, const std::string&) {
  const Barrier barrier(grid, "gate", processes);
  const Space items = grid.space("items");
  for (int round = 1; round <= turns; ++round) {
    items.update(round, {.add = {{"size", 1}}, .create = true});
    if (barrier.wait() != round || item_of(items.get(round)).size != processes) {
      throw std::runtime_error("the barrier opened early");
    }
  }
});

TEST_P(CoordinatingProcesses, KeepInStepAtABarrier) {
  in_processes(*deployment, stepper, processes);
  EXPECT_EQ(items.count({"size = ?", processes}), turns);
}

const Role barrier_waiter([](const Grid& grid,
                             const std::string&) { Barrier(grid, "gate", 2).wait(); },
                          short_session);

TEST_P(CoordinatingProcesses, DoNotCountOneThatWasKilledAtABarrier) {
  const Barrier barrier(grid, "gate", 2);
  Child victim(*deployment, barrier_waiter);
  ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
  victim.kill();
  ASSERT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
  in_parallel(2, [&](int) { EXPECT_EQ(barrier.wait(), 1); });
}

TEST_P(CoordinationUnderFaults, AWaiterLearnsThatItsSessionEndedAtABarrier) {
  const Barrier barrier(grid, "gate", 2);
  RelayedClient client(deployment->address(), short_session);
  Background waiter([&] { Barrier(client.grid, "gate", 2).wait(); });
  ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
  client.relay.cut();
  ASSERT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
  client.relay.heal();
  EXPECT_ERROR(session_lost, "", waiter.join());
}

TEST_P(Coordination, AHashKeepsTheTypeOfEachValue) {
  const SharedHash hash(grid, "settings");
  const Date day{std::chrono::days(7)};
  for (const Value& value :
       Values{nullptr, false, 1, 1.0, "", Blob{"\xff"}, day, Timestamp(day), Json{"{}"}}) {
    hash.set("key", value);
    EXPECT_EQ(hash.get("key"), value);
    EXPECT_EQ(hash.get("key")->type(), value.type());
  }
  EXPECT_EQ(hash.update("count", one_more), Value(1));
  EXPECT_EQ(hash.remove("key"), Value(Json{"{}"}));
  EXPECT_FALSE(hash.get("key", moment));
  EXPECT_EQ(hash.all(), (std::map<std::string, Value>{{"count", 1}}));
}

TEST_P(Coordination, AStructKeepsItsValuesAndItsTypes) {
  const SharedStruct point(grid, "point", {{"x", 0}, {"label", "origin"}});
  point.update([](Tuple& fields) { fields.set("x", 5); });
  EXPECT_ERROR(invalid_tuple, "x", point.update([](Tuple& fields) { fields.set("x", "far"); }));
  EXPECT_EQ(SharedStruct(grid, "point", {{"x", 0}, {"label", ""}}).get(),
            Tuple({{"x", 5}, {"label", "origin"}}));
  EXPECT_ERROR(definition_conflict, "", SharedStruct(grid, "point", {{"y", 0}}));
}

TEST_P(Coordination, AMatrixAndAnArrayHaveBoundsAndCellsToWaitFor) {
  const SharedMatrix matrix(grid, "m", 2, 3);
  Background waiter([&] { EXPECT_EQ(matrix.get(1, 2, patience), Value("f")); });
  matrix.set_row(0, {"a", "b", "c"});
  matrix.set(1, 2, "f");
  waiter.join();
  EXPECT_EQ(matrix.row(1), Values({nullptr, nullptr, "f"}));
  EXPECT_EQ(matrix.column(2), Values({"c", "f"}));
  EXPECT_ERROR(invalid_argument, "(0, 3)", matrix.get(0, 3));
  EXPECT_ERROR(invalid_argument, "not 1", matrix.set_row(0, {1}));
  EXPECT_ERROR(invalid_argument, "", SharedMatrix(grid, "vast", INT64_MAX, 2));
  EXPECT_ERROR(definition_conflict, "", SharedMatrix(grid, "m", 3, 2));

  const SharedArray array(grid, "m", 5000);
  array.set(4999, 1);
  EXPECT_EQ(array.update(4999, one_more), Value(2));
  EXPECT_EQ(array.all().at(4999), Value(2));
  EXPECT_ERROR(invalid_argument, "-1", array.set(-1, 0));
}

SharedStruct accounts(const Grid& grid) { return {grid, "accounts", {{"from", 0}, {"to", 0}}}; }

const Role updater([](const Grid& grid, const std::string&) {
  const SharedStruct shared = accounts(grid);
  const SharedHash hash(grid, "counts");
  const SharedMatrix matrix(grid, "counts", 2, 2);
  for (int turn = 0; turn < turns; ++turn) {
    shared.update([](Tuple& both) {
      both.set("from", both.get<Id>("from") - 1).set("to", both.get<Id>("to") + 1);
    });
    hash.update("turns", one_more);
    matrix.update(1, 1, one_more);
  }
});

const Role stuck_updater([](const Grid& grid, const std::string&) {
  accounts(grid).update([](Tuple& both) {
    both.set("from", 1000);
    hold_until_killed();
  });
});

TEST_P(CoordinatingProcesses, LoseNoUpdateAndAreNotHeldUpByOneThatIsKilledInAnUpdate) {
  Child victim(*deployment, stuck_updater);
  victim.await_ready();
  victim.kill();
  in_processes(*deployment, updater, processes);
  constexpr int total = processes * turns;
  EXPECT_EQ(accounts(grid).get(), Tuple({{"from", -total}, {"to", total}}));
  EXPECT_EQ(SharedHash(grid, "counts").get("turns"), Value(total));
  EXPECT_EQ(SharedMatrix(grid, "counts", 2, 2).get(1, 1), Value(total));
}

TEST_P(Coordination, ABroadcastGivesEachReaderEachElementAndSaysWhatWasTrimmed) {
  const BroadcastStream stream(grid, "news");
  stream.trim(5);
  StreamReader early = stream.reader();
  EXPECT_FALSE(early.next(moment));
  Background waiter([&] { EXPECT_EQ(stream.reader().next(), Value("a")); });
  EXPECT_EQ(stream.append("a"), 0);
  waiter.join();
  EXPECT_ERROR(invalid_tuple, "", stream.append_all({"lost", "\xff"}));
  EXPECT_EQ(stream.append_all({"b", 3, nullptr}), 1);
  EXPECT_EQ(stream.reader().next_batch(9), Values({"a", "b", 3, nullptr}));
  EXPECT_EQ(stream.reader(1).next_batch(1), Values{"b"});

  stream.trim(2);
  EXPECT_EQ(stream.reader().position(), 2);
  EXPECT_ERROR(too_slow, "2 elements", early.next());
  EXPECT_EQ(early.next(), Value(3));
  stream.trim(99);
  EXPECT_EQ(stream.space().count(), 1);
  EXPECT_EQ(stream.append("e"), 4);
  EXPECT_EQ(stream.reader().next(), Value("e"));
}

TEST_P(Coordination, AQueueGivesEachElementOnceAndOldestFirst) {
  const QueueStream queue(grid, "jobs");
  for (const Id job : from_to(1, 20)) queue.append(job);
  EXPECT_EQ(queue.claim().value().value(), Value(1));
  queue.claim().value().complete();
  for (const Id job : from_to(2, 20)) EXPECT_EQ(queue.take(), Value(job));
  EXPECT_FALSE(queue.claim(moment));
}

const Role broadcaster([](const Grid& grid, const std::string& number) {
  const BroadcastStream stream(grid, "news");
  for (int turn = 0; turn < turns; ++turn) stream.append(std::stoi(number) * turns + turn);
});

const Role endless_broadcaster([](const Grid& grid, const std::string&) {
  const BroadcastStream stream(grid, "news");
  for (int turn = 0;; ++turn) {
    stream.append_all({-1, -2});
    if (turn == 5) say_ready();
  }
});

TEST_P(CoordinatingProcesses, BroadcastInOneOrderWithNoGapWhereOneWasKilled) {
  const BroadcastStream stream(grid, "news");
  Child victim(*deployment, endless_broadcaster);
  victim.await_ready();
  victim.kill();
  const auto read_all = [&] {
    Ids elements;
    StreamReader reader = stream.reader();
    while (std::ranges::count_if(elements, [](Id id) { return id >= 0; }) < processes * turns) {
      elements.push_back(reader.next(patience).value().as<Id>());
    }
    return elements;
  };
  Ids live;
  Background reader([&] { live = read_all(); });
  in_processes(*deployment, broadcaster, processes);
  reader.join();
  EXPECT_EQ(live, read_all());
  EXPECT_EQ(std::ranges::count(live, -1), std::ranges::count(live, -2));
  std::erase_if(live, [](Id id) { return id < 0; });
  std::ranges::stable_sort(live, {}, [](Id id) { return id / turns; });
  EXPECT_EQ(live, from_to(0, processes * turns - 1));
}

const Role queue_user([](const Grid& grid, const std::string& number) {
  const QueueStream queue(grid, "jobs");
  for (int turn = 0; turn < turns; ++turn) {
    queue.append(std::stoi(number) * turns + turn);
    Claim job = queue.claim().value();
    grid.space("items").update(job.value(), {.add = {{"size", 1}}, .create = true});
    job.complete();
  }
});

TEST_P(CoordinatingProcesses, ShareAQueueWithoutLossOrRepeat) {
  in_processes(*deployment, queue_user, processes);
  EXPECT_EQ(matching(items, "size = 1"), from_to(0, processes * turns - 1));
}

}  // namespace
}  // namespace tuplegrid::test
