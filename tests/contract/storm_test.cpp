// Every kind of caller at once, in one client whose connections fail at random. While its session
// lasts, no call may fail and each must take effect exactly once.

#include "tests/contract/mirror.h"
#include "tests/contract/model.h"
#include "tests/contract/outage.h"

namespace tuplegrid::test {
namespace {

constexpr int cuts = 60;
constexpr std::string_view bag_fields = "id INTEGER";

/// The keys of `items`, by who writes them.
constexpr Id counted = 1;
constexpr Id compared = 2;
constexpr Id in_order = 3;
constexpr Id awaited = 4;
constexpr Id first_account = 10;
constexpr Id last_account = 15;

std::int64_t size_of(const std::optional<Entry>& entry) { return item_of(entry).size.value_or(0); }

Update add(std::int64_t amount) { return {.add = {{"size", amount}}}; }

class Storm : public Contract {
 protected:
  /// Does round 1, 2 and so on for as long as the storm lasts, on a thread of its own.
  void repeat(const std::function<void(Id round)>& step,
              const std::function<void(Id rounds)>& check = {}) {
    callers.emplace_back([this, step, check] {
      Id rounds = 0;
      while (!calm) step(++rounds);
      if (check) check(rounds);
    });
  }

  void rage() {
    Random random;
    for (int cut = 0; cut < cuts && !HasFailure(); ++cut) {
      client.relay.cut_after(random.one_in(2) ? Relay::requests : Relay::replies,
                             random.between(0, Id{1} << random.between(8, 15)));
      EXPECT_TRUE(eventually([&] { return client.relay.strikes() > cut; }));
    }
    calm_down();
    EXPECT_FALSE(client.lost_sessions.has_mail(0s));
  }

  void calm_down() {
    calm = true;
    for (Background& caller : callers) EXPECT_NO_THROW(caller.join());
  }

  RelayedClient client{deployment->address()};
  std::atomic<bool> calm = false;
  std::deque<Background> callers;
};

INSTANTIATE_TEST_SUITE_P(, Storm, testing::ValuesIn(served_deployments()),
                         testing::PrintToStringParamName());

TEST_P(Storm, GivesEachWriteOneEffectInOrderAndListenersEveryEvent) {
  const Space& theirs = client.items;
  for (const Id id : {counted, compared, in_order}) items.put(Item{id, 0});
  for (const Id id : from_to(first_account, last_account)) items.put(Item{id, 0});
  const Mailbox<Event> events;
  const Mailbox<Event> conflated_events;
  const Listener listener = theirs.listen({}, events);
  const Listener conflated = theirs.listen({}, conflated_events, {.conflate = true});

  repeat([&](Id round) { EXPECT_EQ(size_of(theirs.update(counted, add(1))), round); });
  repeat([&](Id round) {
    EXPECT_TRUE(theirs.compare_and_put(Item{compared, round - 1}, Item{compared, round}));
  });
  repeat([&](Id round) {
    for (Id step = 1; step <= 4; ++step) {
      theirs.batch().update(in_order, add(1)).run([=](const Results& results) {
        EXPECT_EQ(size_of(results.at(0).entry), 5 * (round - 1) + step);
      });
    }
    EXPECT_EQ(size_of(theirs.update(in_order, add(1))), 5 * round);
  });
  repeat([&](Id round) {
    const Mailbox<Results> parked;
    theirs.batch().take(awaited, patience).put(Item{100, round}).run(parked);
    items.put(Item{awaited, round});
    EXPECT_EQ(size_of(parked.next().at(0).entry), round);
  });
  repeat(
      [&](Id round) {
        Transaction transfer = client.grid.transaction({.pessimistic = round % 2 == 0});
        for (const Id id : from_to(first_account, last_account))
          transfer.update(theirs, id, add(1));
        transfer.commit();
      },
      [&](Id rounds) {
        EXPECT_EQ(matching(items, {"id BETWEEN 10 AND 15 AND size = ?", rounds}),
                  from_to(first_account, last_account));
      });
  rage();

  Mirror mirror;
  Mirror conflated_mirror(true);
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_TRUE(conflated_mirror.catches_up(conflated_events, items));
  EXPECT_GT(mirror.outages(), 0);
  EXPECT_EQ(mirror.resets() + conflated_mirror.resets(), 0);
}

TEST_P(Storm, LosesNoJobAndDoesNoneTwice) {
  const Space jobs = client.grid.create("jobs", bag_fields);
  const Space results = client.grid.create("results", bag_fields);
  constexpr Id batch_size = 5;
  std::atomic<Id> issued = 0;
  repeat([&](Id) { jobs.add({{"id", ++issued}}); });
  repeat([&](Id) {
    Batch batch = jobs.batch();
    for (Id at = 0; at < batch_size; ++at) batch.put({{"id", ++issued}});
    run_all(batch);
  });
  std::array<Ids, 2> taken;
  std::array takers{jobs.take_browser(), jobs.take_browser({}, {.order_by = "id DESC"})};
  for (const int index : {0, 1}) {
    repeat([&, index](Id) {
      for (const Id id : ids_of(takers[index].next_batch(2, moment))) taken[index].push_back(id);
    });
  }
  std::array workers{jobs.lock_browser(), jobs.lock_browser()};
  for (LockBrowser& worker : workers) {
    repeat([&](Id round) {
      std::optional<Lock> job = worker.next(moment);
      if (!job) return;
      EXPECT_EQ(job->entry()->deliveries(), 1U);
      if (round % 4 == 0) return job->release();
      Transaction done = client.grid.transaction();
      done.put(results, {{"id", id_of(job)}});
      done.complete(*job);
      done.commit();
    });
  }
  fill(items, 1, 300);
  repeat([&](Id) { EXPECT_TRUE(matching(client.items) == from_to(1, 300)); });
  rage();

  Ids all = matching(jobs);
  for (const Ids& part : {taken[0], taken[1], matching(results)}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  EXPECT_EQ(sorted(all), from_to(1, issued));
  EXPECT_EQ(counts_of(grid, "jobs").locked, 0U);
}

TEST_P(Storm, LetsLongStreamsThroughWhole) {
  constexpr Id last = 4000;
  const std::string ballast(200, 'x');
  Batch batch = items.batch();
  for (const Id id : from_to(1, last)) batch.put(Item{id, 0, ballast});
  run_all(batch);
  EventBrowser events = client.items.event_browser();
  repeat([&](Id) { EXPECT_TRUE(matching(client.items) == from_to(1, last)); });
  repeat([&](Id round) {
    Batch updates = client.items.batch();
    for (const Id id : from_to(1, 500)) updates.update(id, add(1));
    const Mailbox<Results> done;
    updates.run(done);
    for (const Result& result : done.next()) ASSERT_EQ(size_of(result.entry), round);
  });
  rage();

  Mirror mirror;
  EXPECT_TRUE(mirror.catches_up(events, items));
  EXPECT_EQ(mirror.resets(), 0);
}

/// What the errors of some calls say of how many took effect.
struct Tally {
  void call(const std::function<void()>& work) {
    try {
      work();
      ++certain;
    } catch (const Error& error) {
      using enum ErrorCode;
      const std::set expected{outcome_unknown, unavailable, session_lost, lock_lost};
      if (!expected.contains(error.code())) throw;
      doubtful += error.code() == outcome_unknown ? 1 : 0;
      // While the client is cut off, calls fail at once.
      pass_time_until(Clock::now() + 1ms);
    }
  }

  void expect_to_allow(std::int64_t effects) const {
    EXPECT_GE(effects, certain);
    EXPECT_LE(effects, certain + doubtful);
  }

  std::int64_t certain = 0;
  std::int64_t doubtful = 0;
};

TEST_P(Storm, ThatEndsSessionsLeavesErrorsThatTellTheTruth) {
  constexpr Duration session_timeout = 200ms;
  const Space jobs = grid.create("jobs", bag_fields);
  const Space results = grid.create("results", bag_fields);
  for (const Id id : {counted, in_order}) items.put(Item{id, 0});
  RelayedClient victim(deployment->address(), session_timeout);
  const Space their_results = victim.grid.space("results");
  LockBrowser worker = victim.grid.space("jobs").lock_browser();
  const Mailbox<Event> events;
  const Listener listener = victim.items.listen({}, events);
  Tally blocking;
  Tally called_back;
  Tally work;
  Id issued = 0;

  repeat([&](Id) { blocking.call([&] { victim.items.update(counted, add(1)); }); });
  repeat([&](Id) {
    const Mailbox<Results> done;
    victim.items.batch().update(in_order, add(1)).run(done);
    called_back.call([&] {
      if (const std::optional<Error> error = done.next().at(0).error) throw Error(*error);
    });
  });
  repeat([&](Id) {
    jobs.add({{"id", ++issued}});
    work.call([&] {
      std::optional<Lock> job = worker.next(moment);
      if (!job) return;
      Transaction done = victim.grid.transaction();
      done.put(their_results, {{"id", id_of(job)}});
      done.complete(*job);
      done.commit();
    });
  });
  Random random;
  for (int round = 0; round < 8; ++round) {
    const std::int64_t fault = random.between(0, 2);
    fault == 2 ? victim.relay.cut() : victim.relay.delay(static_cast<Relay::Way>(fault));
    const std::int64_t longest = 2 * session_timeout.count();
    pass_time_until(Clock::now() + Duration(round == 0 ? longest : random.between(0, longest)));
    victim.relay.heal();
    const std::int64_t before = size_of(items.get(counted));
    EXPECT_TRUE(eventually([&] { return size_of(items.get(counted)) > before + 20; }));
  }
  calm_down();

  blocking.expect_to_allow(size_of(items.get(counted)));
  called_back.expect_to_allow(size_of(items.get(in_order)));
  Ids all = matching(jobs);
  for (const Id id : matching(results)) all.push_back(id);
  EXPECT_TRUE(sorted(all) == from_to(1, issued));
  EXPECT_TRUE(eventually([&] { return counts_of(grid, "jobs").locked == 0; }));
  EXPECT_TRUE(Mirror().catches_up(events, items));
  EXPECT_TRUE(victim.lost_sessions.has_mail());
}

}  // namespace
}  // namespace tuplegrid::test
