#include "tests/durability/faulty_disk.h"
#include "tests/durability/workload.h"

namespace tuplegrid::test {
namespace {

/// Whether the write went through, or was refused as a failing disk explains.
bool goes_through(const std::function<void()>& write) {
  try {
    return write(), true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_failed && error.code() != ErrorCode::outcome_unknown) throw;
    return false;
  }
}

class DiskFaults : public OnShards {
 protected:
  Grid open() {
    const auto note = [this](std::string_view message) { log(std::string(message)); };
    return open_folder(folder, {.shards = shards, .vfs = disk.name(), .log = note});
  }

  void mend() {
    disk.mend();
    while (!log.next().ends_with("takes writes again")) continue;
  }

  /// The process dies, and perhaps the machine too.
  void crash(Grid& grid, bool loses_power) {
    disk.start(Fault::halt);
    grid.close();
    if (loses_power) disk.lose_power();
    disk.mend();
  }

  void run_rounds(Fault fault, int rounds) {
    History::create_spaces(open());
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      SCOPED_TRACE(fmt::format("round {}", round));
      Grid grid = open();
      history.audit(grid);
      run_round(grid, fault, fault != Fault::halt && round % 3 == 0);
      crash(grid, round % 3 != 1);
    }
    history.audit(open());
    EXPECT_GT(checkpoint_traces(folder).first_record, 1);
    EXPECT_GT(transfers, 0);
  }

  void run_round(const Grid& grid, Fault fault, bool mends) {
    const Space ballast = grid.create("ballast", "id INTEGER PRIMARY KEY, text TEXT");
    ballast.clear();
    Workload workload(grid, history, 2000);
    while (log.has_mail(0s)) log.next();
    // Far enough ahead to reach the moving of SQLite's log into its file.
    disk.start(fault, below(3000));
    for (Id id = 0; fault == Fault::full && !log.has_mail(2ms); ++id) {
      goes_through([&] { ballast.put({{"id", id}, {"text", std::string(100'000, '.')}}); });
    }
    EXPECT_TRUE(log.next().ends_with("refused for now"));
    if (mends) {
      mend();
      const std::size_t before = workload.acknowledgements();
      EXPECT_TRUE(eventually([&] { return workload.acknowledgements() > before + 30; }));
    }
    std::set<ErrorCode> errors = workload.stop();
    using enum ErrorCode;
    for (const ErrorCode code : {disk_failed, outcome_unknown, conflict}) errors.erase(code);
    EXPECT_EQ(errors, std::set<ErrorCode>());
    EXPECT_TRUE(workload.mirror_is_right());
    transfers += workload.transfers();
    if (mends) history.audit(grid);
  }

  FaultyDisk disk{random()};
  Mailbox<std::string> log;
  History history;
  std::size_t transfers = 0;
};

ON_ONE_AND_THREE_SHARDS(DiskFaults);

TEST_P(DiskFaults, LossOfPowerLosesNothingThatWasTold) { run_rounds(Fault::halt, 24); }

TEST_P(DiskFaults, FailedSyncsLoseNothingThatWasTold) { run_rounds(Fault::failed_sync, 9); }

TEST_P(DiskFaults, TornWritesLoseNothingThatWasTold) { run_rounds(Fault::torn_write, 6); }

TEST_P(DiskFaults, AFullDiskLosesNothingThatWasTold) { run_rounds(Fault::full, 6); }

TEST_P(DiskFaults, PowerMayFailAtAnyStepOfAFirstRun) {
  std::size_t operations = 0;
  for (bool was_cut = true; was_cut; ++operations) {
    SCOPED_TRACE(fmt::format("after {} operations", operations));
    const fs::path fresh = place / std::to_string(operations);
    disk.start(Fault::halt, operations);
    const bool was_acknowledged = goes_through([&] {
      const Grid grid = open_folder(fresh, {.shards = shards, .vfs = disk.name()});
      fill(grid.create("items", item_fields), 1, 1);
    });
    was_cut = disk.has_struck();
    disk.lose_power();
    const Grid grid = open_folder(fresh);
    EXPECT_GE(grid.create("items", item_fields).count(), was_acknowledged ? 1 : 0);
  }
  EXPECT_GT(operations, 10);
}

TEST_P(DiskFaults, NothingShowsBeforeItIsSynced) {
  const Grid grid = open();
  const Space items = grid.create("items", item_fields);
  fill(items, 1, 1);
  EventBrowser events = items.event_browser({}, {.scope = TimeScope::new_entries});
  ASSERT_EQ(next_events(events, 1), Lines{"synced"});

  disk.start(Fault::stall);
  const Mailbox<Results> acknowledged;
  items.batch().take(1).put({{"id", 2}, {"size", 2}}).run(acknowledged);
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  std::deque<Background> reads;
  reads.emplace_back([&] { EXPECT_FALSE(items.get(1)); });
  reads.emplace_back([&] { EXPECT_TRUE(items.get(2)); });
  reads.emplace_back([&] { EXPECT_FALSE(items.take(1)); });
  reads.emplace_back([&] { EXPECT_FALSE(items.put_if_absent({{"id", 2}})); });
  reads.emplace_back([&] { EXPECT_EQ(matching(items), Ids{2}); });
  reads.emplace_back([&] { EXPECT_EQ(items.count("id = 1"), 0); });
  reads.emplace_back([&] { EXPECT_EQ(id_of(items.get_browser().next()), 2); });
  reads.emplace_back([&] { EXPECT_EQ(grid.spaces().at(0).entries, 1); });
  reads.emplace_back([&] { EXPECT_EQ(next_events(events, 2).size(), 2); });
  EXPECT_FALSE(acknowledged.has_mail());
  for (const Background& read : reads) EXPECT_TRUE(read.is_waiting(1ms));

  disk.mend();
  for (Background& read : reads) read.join();
  EXPECT_EQ(id_of(acknowledged.next().at(0).entry), 1);
}

TEST_P(DiskFaults, VolatileSpacesAndOtherKeysDoNotWaitForAStalledDisk) {
  const Grid grid = open();
  const Space items = grid.create("items", item_fields);
  const Space settled = grid.create("settled", item_fields);
  const Space fleeting = grid.create("fleeting", item_fields, {.is_volatile = true});
  fill(settled, 1, 5);
  fill(items, 1, 1);

  disk.start(Fault::stall);
  const Mailbox<Results> acknowledged;
  items.batch().put({{"id", 1}}).run(acknowledged);
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  EventBrowser events = fleeting.event_browser();
  fill(fleeting, 1, 20);
  EXPECT_TRUE(fleeting.take_any({}));
  fleeting.lock_browser().next()->complete();
  EXPECT_TRUE(Mirror().catches_up(events, fleeting));
  EXPECT_EQ(grid.space("settled").count(), 5);
  // Now and then two keys wait together, but hardly three pairs in a row.
  const Mailbox<Results> read;
  for (Id id = 2; id <= 4; ++id) items.batch().get(id).run(read);
  EXPECT_FALSE(read.next().at(0).entry);
  EXPECT_FALSE(acknowledged.has_mail(0s));
  disk.mend();
}

TEST_P(DiskFaults, RefuseWritesAndServeReadsUntilTheDiskWorks) {
  Grid grid = open();
  const Space items = grid.create("items", item_fields, {.indexes = {{{"size"}}}});
  const Space fleeting = grid.create("fleeting", item_fields, {.is_volatile = true});
  fill(items, 1, 1);
  fill(items, 2, 9);
  const Contents committed = contents_of(grid);
  EventBrowser events = items.event_browser();

  disk.start(Fault::stall);
  const Mailbox<Results> pending;
  items.batch().take(1).put({{"id", 2}, {"size", 20}}).put({{"id", 10}}).lock(3).run(pending);
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  disk.start(Fault::failed_sync);
  for (const Result& result : pending.next()) {
    EXPECT_TRUE(is_error(result.error, ErrorCode::outcome_unknown, "journal.db"));
  }
  EXPECT_TRUE(log.next().ends_with("refused for now"));

  EXPECT_ERROR(disk_failed, "journal.db", fill(items, 11, 11));
  EXPECT_ERROR(disk_failed, "journal.db", items.take(4));
  EXPECT_ERROR(disk_failed, "journal.db", items.take_any({}));
  EXPECT_ERROR(disk_failed, "journal.db", items.lock(4));
  EXPECT_ERROR(disk_failed, "journal.db", items.clear());
  EXPECT_ERROR(disk_failed, "journal.db", grid.drop("items"));
  EXPECT_ERROR(disk_failed, "journal.db", grid.create("other", item_fields));
  EXPECT_EQ(grid.create(items.definition()).count(), 9U);
  EXPECT_EQ(contents_of(grid), committed);
  EXPECT_EQ(matching(items, "size <= 2"), (Ids{1, 2}));
  fill(fleeting, 1, 3);
  Mirror mirror;
  EXPECT_TRUE(mirror.catches_up(events, items));
  grid.backup(place / "backup");

  mend();
  EXPECT_EQ(id_of(items.take_browser({}, {.order_by = "colour"}).next()), 1) << "it is the oldest";
  EXPECT_TRUE(items.lock(3, {.timeout = no_wait}));
  fill(items, 11, 11);
  EXPECT_TRUE(mirror.catches_up(events, items));
  const Contents resumed = contents_of(grid);
  crash(grid, true);
  EXPECT_EQ(contents_of(open()), resumed);
}

TEST_P(DiskFaults, ATransactionInDoubtIsUndoneWhole) {
  const Grid grid = open();
  const Space items = grid.create("items", item_fields);
  const Space fleeting = grid.create("fleeting", item_fields, {.is_volatile = true});
  Transaction transaction = grid.transaction();
  for (Id id = 1; id <= 9; ++id) {
    transaction.put(items, {{"id", id}});
    transaction.put(fleeting, {{"id", id}});
  }
  disk.start(Fault::stall);
  Background commit([&] { EXPECT_ERROR(outcome_unknown, "journal.db", transaction.commit()); });
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  const Mailbox<Results> read;
  for (const Space& space : {items, fleeting}) space.batch().get(1).run(read);
  EXPECT_FALSE(read.has_mail() && read.next().at(0).entry) << "it shows before its commit";
  disk.start(Fault::failed_sync);
  commit.join();
  mend();
  EXPECT_EQ(items.count() + fleeting.count(), 0);
}

TEST_P(DiskFaults, LeaveNoVolatileJobLockedForACallerWhoWasNeverTold) {
  const Grid grid = open();
  const Space items = grid.create("items", item_fields);
  const Space jobs = grid.create("jobs", item_fields, {.is_volatile = true, .capacity = 9});
  fill(jobs, 1, 2);
  Transaction transaction = grid.transaction();
  transaction.take(jobs, 1);
  transaction.put(items, {{"id", 1}});
  disk.start(Fault::stall);
  Background commit([&] { EXPECT_ERROR(outcome_unknown, "journal.db", transaction.commit()); });
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  const Mailbox<Results> locked;
  jobs.batch().lock(2).run(locked);
  disk.start(Fault::failed_sync);
  commit.join();
  EXPECT_TRUE(is_error(locked.next().at(0).error, ErrorCode::outcome_unknown));
  mend();
  EXPECT_EQ(ids_of(jobs.lock_browser().next_batch(9, no_wait)), (Ids{1, 2}));
}

TEST_P(DiskFaults, BringBackNoEphemeralEntryWhoseSessionHasEnded) {
  const Grid grid = open();
  const Space items = grid.create("items", item_fields);
  Grid passing = grid.new_session();
  passing.space("items").put({{"id", 1}}, {.ephemeral = true});
  disk.start(Fault::failed_sync);
  passing.close();
  ASSERT_TRUE(eventually([&] { return disk.has_struck(); }));
  mend();
  EXPECT_EQ(items.count(), 0U);
}

TEST_P(DiskFaults, ADefinitionInDoubtIsSettledBeforeWritesResume) {
  Grid grid = open();
  const Space items = grid.create("items", item_fields);
  grid.create("doomed", item_fields);
  const std::array<std::function<void()>, 3> changes{
      [&] { grid.create("fresh", item_fields); },
      [&] { grid.alter("items", {.add_fields = "note TEXT"}); }, [&] { grid.drop("doomed"); }};
  for (const auto& change : changes) {
    disk.start(Fault::torn_write);
    EXPECT_ERROR(outcome_unknown, "journal.db", change());
    mend();
  }
  fill(grid.space("fresh"), 1, 9);
  items.put({{"id", 1}, {"note", "kept"}});
  const Contents told = contents_of(grid);
  crash(grid, true);
  EXPECT_EQ(contents_of(open()), told);
}

TEST_P(DiskFaults, AGridStartsOnAFullDiskWithVersionsThatStillRise) {
  fill(open().create("items", item_fields), 1, 9);
  open().create("fleeting", item_fields, {.is_volatile = true});
  disk.start(Fault::full);
  const Version earlier = open().space("fleeting").put({{"id", 1}});

  const Grid grid = open();
  const Space items = grid.space("items");
  EXPECT_GT(grid.space("fleeting").put({{"id", 1}}), earlier);
  EXPECT_ERROR(outcome_unknown, "the disk is full", items.take(1));
  EXPECT_ERROR(disk_failed, "the disk is full", items.take(1));
  EXPECT_EQ(items.count(), 9);
  mend();
  EXPECT_TRUE(items.take(1));
}

}  // namespace
}  // namespace tuplegrid::test
