#include <fcntl.h>
#include <unistd.h>

#include "tests/durability/durability.h"
#include "tuplegrid/server.h"

namespace tuplegrid::test {
namespace {

/// Data comes back alike from the records that first told of it and from a checkpoint, and on any
/// number of shards.
class Restarts : public OnShards {
 protected:
  Grid open() const { return Grid::open(folder, {.threads = shards}); }

  /// Leaves the files as they are now, with none of what an orderly end would add.
  void crash(Grid& grid) const {
    const Files files = files_in(folder);
    grid.close();
    lay_out(folder, files);
  }

  void after_each_restart(const std::function<void(const Grid&)>& check) const {
    for (const std::size_t threads : {shards, shards + 1, std::size_t{16}, std::size_t{1}}) {
      SCOPED_TRACE(fmt::format("on {} threads", threads));
      check(Grid::open(folder, {.threads = threads}));
      if (threads > shards) force_checkpoint(folder, threads);
    }
  }
};

ON_ONE_AND_THREE_SHARDS(Restarts);

TEST_P(Restarts, RestoreEntriesOfEveryTypeWithTheirVersions) {
  Grid grid = open();
  constexpr std::string_view fields =
      "b BOOLEAN, i INTEGER, r DOUBLE, t TEXT, x BLOB, d DATE, s TIMESTAMP, j JSON";
  const Space bag = grid.create("bag", fields);
  const Space keyed =
      grid.create("keyed", fmt::format("{}, PRIMARY KEY (b, i, r, t, x, d, s)", fields));
  for (int n = 0; n < 60; ++n) {
    const Tuple tuple{{"b", n % 2 == 0},
                      {"i", static_cast<Id>(random()) >> n},
                      {"r", n / -7.0},
                      {"t", std::string(n == 59 ? 70'000 : n * 9, 't') + "é"},
                      {"x", Blob{std::string(n, '\0')}},
                      {"d", Date(std::chrono::days(n * 999 - 20'000))},
                      {"s", Timestamp(std::chrono::microseconds(random() >> 10))},
                      {"j", Json{fmt::format("[{}]", n)}}};
    keyed.put(tuple);
    const Id id = bag.add(tuple);
    if (n % 5 == 0) bag.update(id, {.set = {{"t", nullptr}}, .add = {{"r", 0.5}}});
    if (n % 7 == 0) bag.take(id), keyed.compare_and_take(tuple);
  }
  bag.put({});
  const Contents told = contents_of(grid);
  ASSERT_EQ(told.entries.size(), 2 * 51 + 1);
  grid.close();

  after_each_restart([&](const Grid& again) {
    EXPECT_EQ(contents_of(again), told);
    for (const Space& space : {again.space("bag"), again.space("keyed")}) {
      for (const Entry& entry : space.query()) EXPECT_TRUE(space.get(entry.key())) << entry.tuple();
    }
  });
}

TEST_P(Restarts, RestoreTheOrder) {
  Grid grid = open();
  const Space items = grid.create("items", item_fields);
  Ids order = from_to(1, 40);
  std::ranges::shuffle(order, random);
  for (const Id id : order) fill(items, id, id);
  items.update(order[3], {.set = {{"size", 0}}});
  items.take(order[0]);
  fill(items, order[0], order[0]);
  std::ranges::rotate(order, order.begin() + 1);
  grid.close();

  after_each_restart([&](const Grid& again) {
    const Id youngest = order.emplace_back(std::ssize(order) + 1);
    fill(again.space("items"), youngest, youngest);
    // Ties go oldest first, across shards too.
    EXPECT_EQ(ids_of(again.space("items").query({}, {.order_by = "colour"})), order);
  });
  const Grid last = Grid::open(folder);
  Browser queue = last.space("items").take_browser();
  EXPECT_EQ(drain(queue), order);
}

TEST_P(Restarts, LeaveVersionsTokensAndIdsRising) {
  std::map<std::string, std::uint64_t> highest;
  const auto expect_rise = [&](const std::string& what, std::uint64_t number) {
    EXPECT_LT(std::exchange(highest[what], number), number) << what;
  };
  const auto use = [&](const Grid& grid, const std::string& name, const SpaceOptions& options) {
    const Space items = grid.create(name, item_fields, options);
    const Space bag = grid.create(name + " bag", "size INTEGER", options);
    for (int turn = 0; turn < 3; ++turn) {
      expect_rise(name, items.put({{"id", 1}}));
      expect_rise(name + " token", items.lock(2)->token());
      items.take(1);
    }
    const Id id = bag.add({});
    expect_rise(name + " id", id);
    bag.take(id);
  };
  use(open(), "durable", {});
  after_each_restart([&](const Grid& grid) { use(grid, "durable", {}); });
  // These runs add nothing to the journal.
  for (int run = 0; run < 3; ++run) use(open(), "fleeting", {.is_volatile = true});
}

TEST_P(Restarts, FreeLocksAndKeepDeliveryCounts) {
  Grid grid = open();
  const Space items = grid.create("items", item_fields);
  fill(items, 1, 4);
  const auto deliver = [&](Id id) { return items.lock_browser({"id = ?", id}).next().value(); };
  deliver(1);
  const Lock held = deliver(1);
  deliver(2).release();
  deliver(3);
  deliver(3).release({{"id", 3}, {"size", 30}});
  deliver(4).complete();
  const std::optional<Lock> on_no_entry = items.lock(5);
  crash(grid);

  after_each_restart([](const Grid& again) {
    const Space space = again.space("items");
    EXPECT_EQ(again.spaces().at(0).locked, 0);
    Lines deliveries;
    for (const Entry& entry : space.query({}, {.order_by = "id"})) {
      deliveries.push_back(fmt::format("{}: {}", entry.tuple()["size"], entry.deliveries()));
    }
    EXPECT_EQ(deliveries, (Lines{"1: 2", "2: 0", "30: 1"}));
    for (const Id id : {1, 5}) EXPECT_TRUE(space.lock(id, {.timeout = no_wait})) << id;
  });
}

TEST_P(Restarts, KeepDueAndExpiryTimes) {
  const auto now = std::chrono::system_clock::now;
  Grid grid = open();
  const Space items = grid.create("items", item_fields, {.ttl = 1h});
  const auto start = now();
  items.put({{"id", 1}}, {.ttl = 100ms});
  items.put({{"id", 2}}, {.delay = 100ms});
  items.put({{"id", 3}}, {.delay = 1h});
  items.put({{"id", 4}, {"size", 1}}, {.ttl = 500ms});
  items.put({{"id", 5}, {"size", 1}}, {.delay = 600ms});
  const auto last_put = now();
  crash(grid);
  ASSERT_TRUE(eventually([&] { return now() > last_put + 110ms; }));

  // Had the times begun anew, the first entry would be there and the second not yet due.
  after_each_restart([](const Grid& again) {
    const Space space = again.space("items");
    EXPECT_EQ(matching(space, "size IS NULL"), (Ids{2, 3}));
    EXPECT_EQ(ids_of(space.lock_browser("size IS NULL").next_batch(9, no_wait)), Ids{2});
  });
  const Grid last = open();
  EXPECT_TRUE(eventually([&] { return last.spaces().at(0).entries == 3; }));
  EXPECT_GE(now(), start + 500ms);
  EXPECT_TRUE(last.space("items").take_any("id = 5", patience));
  EXPECT_GE(now(), start + 600ms);
}

TEST_P(Restarts, TakeEphemeralEntries) {
  Grid grid = open();
  const Space items = grid.create("items", item_fields);
  fill(items, 1, 2);
  for (const Id id : {2, 3, 4, 5}) items.put({{"id", id}}, {.ephemeral = true});
  items.update(3, {.set = {{"size", 3}}});
  items.put({{"id", 4}});
  const std::optional<Lock> held = items.lock(5);
  grid.backup(place / "backup");
  crash(grid);
  const auto check = [](const Grid& again) {
    EXPECT_EQ(matching(again.space("items")), (Ids{1, 4}));
  };
  after_each_restart(check);
  restore(place / "backup", place / "restored");
  check(Grid::open(place / "restored"));
}

TEST_P(Restarts, KeepAQueuesRules) {
  Grid grid = open();
  const Space jobs = grid.create("jobs", item_fields,
                                 {.capacity = 4,
                                  .max_deliveries = 2,
                                  .dead_letter = "dead",
                                  .back_off = 1h,
                                  .serial_by = "colour"});
  Id id = 0;
  for (const char* colour : {"red", "blue", "red", "blue"}) {
    jobs.put({{"id", ++id}, {"colour", colour}});
  }
  jobs.lock_browser("id = 1").next()->fail("not now");
  jobs.lock_browser("id = 2").next();
  const std::optional<Lock> last_delivery = jobs.lock_browser("id = 2").next();
  crash(grid);

  after_each_restart([](const Grid& again) {
    const Space queue = again.space("jobs");
    EXPECT_TRUE(eventually([&] { return matching(again.space("dead")) == Ids{2}; }));
    EXPECT_EQ(matching(queue), (Ids{1, 3, 4}));
    std::vector<Lock> ready = queue.lock_browser().next_batch(9, no_wait);
    ASSERT_EQ(ids_of(ready), Ids{4}) << "1 is backing off, and 3 is behind it";
    ready[0].release();
    fill(queue, 5, 5);
    EXPECT_ERROR(full, "", fill(queue, 6, 6));
    queue.take(5);
  });
}

TEST_P(Restarts, RestoreDefinitionsAsAlteredWithTheirIndexes) {
  Grid grid = open();
  const Index by_size{{"size"}};
  const Index by_note{{"note"}, IndexKind::hash};
  const Index by_weight{{"weight"}};
  const Space items =
      grid.create("items", item_fields, {.indexes = {by_weight}, .labels = {{"team", "red"}}});
  fill(items, 1, 3000);
  grid.alter("items", {"note TEXT", {by_size, by_note}, {by_weight}});
  items.put({{"id", 7}, {"note", "new"}});
  fill(grid.create("reborn", item_fields), 1, 9);
  grid.drop("reborn");
  grid.create("reborn", "name TEXT, size INTEGER", {.distribute_by = {"name"}})
      .put({{"name", "a"}});
  fill(grid.create("dropped", item_fields), 1, 9);
  grid.drop("dropped");
  const Contents told = contents_of(grid);
  grid.close();

  after_each_restart([&](const Grid& again) {
    EXPECT_TRUE(contents_of(again) == told);
    EXPECT_EQ(again.spaces({{"team", "red"}}).size(), 1);
    const Space space = again.space("items");
    for (const char* filter : {"size = 5", "note = 'new'"}) {
      EXPECT_TRUE(eventually([&] {
        return space.explain(filter).find("index") != std::string::npos;
      })) << space.explain(filter);
    }
    EXPECT_EQ(matching(space, "size BETWEEN 6 AND 9"), (Ids{6, 8, 9}));
    EXPECT_EQ(matching(space, "note = 'new'"), Ids{7});
    EXPECT_EQ(again.create("dropped", item_fields).count(), 0);
    again.drop("dropped");
  });
}

TEST_P(Restarts, LeaveVolatileSpacesEmptyAndTheirEntriesUnwritten) {
  const SpaceOptions options{.indexes = {{{"size"}}}, .is_volatile = true};
  open().create("fleeting", item_fields, options).put({{"id", 1}, {"colour", "ultramarine"}});
  after_each_restart([&](const Grid& again) {
    const Space space = again.space("fleeting");
    EXPECT_EQ(space.definition().options, options);
    EXPECT_EQ(space.count(), 0);
    space.put({{"id", 1}, {"colour", "ultramarine"}});
  });
  EXPECT_EQ(read_file(folder / "journal.db").find("ultramarine"), std::string::npos);
}

using Folders = Durability;

TEST_F(Folders, ServeOneGridAtATime) {
  Grid first = Grid::open(folder);
  fill(first.create("items", item_fields), 1, 1);
  EXPECT_ERROR(unavailable, "in use", Grid::open(folder));
  EXPECT_ERROR(unavailable, "in use", Server({.listen = "127.0.0.1:0", .data = folder}));
  Grid session = first.new_session();
  first.close();
  EXPECT_ERROR(unavailable, "in use", Grid::open(folder / "."));
  session.close();
  EXPECT_EQ(Grid::open(folder).space("items").count(), 1);
}

// An SQLite shell that got in would delete the log when it left.
TEST_F(Folders, KeepOtherUsersOfSqliteOut) {
  for (int run = 0; run < 2; ++run) {
    const Grid grid = Grid::open(folder);
    // This kind of lock sees the process's own locks as another's.
    const int descriptor = open((folder / "journal.db").c_str(), O_RDONLY | O_CLOEXEC);
    struct flock lock{};
    lock.l_type = F_RDLCK;
    EXPECT_EQ(fcntl(descriptor, F_OFD_GETLK, &lock), 0);
    EXPECT_EQ(lock.l_type, F_WRLCK) << "in run " << run;
    close(descriptor);
  }
}

TEST_F(Folders, AreForTheirOwnerAlone) {
  using enum fs::perms;
  const fs::path made_before = place / "empty";
  create_directory(made_before);
  permissions(made_before, all);
  for (const fs::path& path : {folder / "within" / "", made_before}) {
    const Grid grid = Grid::open(path);
    grid.create("items", item_fields);
    EXPECT_EQ(status(path).permissions(), owner_all) << path;
    std::set<std::string> names;
    for (const fs::path& file : fs::directory_iterator(path)) {
      names.insert(file.filename());
      EXPECT_EQ(status(file).permissions(), owner_read | owner_write) << file;
    }
    EXPECT_EQ(names, (std::set<std::string>{"journal.db", "journal.db-wal", "journal.mark"}));
  }
}

TEST_F(Folders, ThatCannotBeMadeAreNamed) {
  write_file(folder, "a file");
  EXPECT_ERROR(disk_failed, "data: Not a directory", Grid::open(folder));
  EXPECT_ERROR(disk_failed, "within: Not a directory", Grid::open(folder / "within"));
}

TEST_F(Folders, ShowProgressWhileTheyAreRead) {
  fill(Grid::open(folder).create("items", item_fields), 1, 1000);
  std::vector<std::uint64_t> steps;
  std::uint64_t total = 0;
  Grid::open(folder, {.on_recovery = [&](std::uint64_t done, std::uint64_t all) {
               steps.push_back(done);
               total = all;
             }});
  ASSERT_GT(steps.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(steps));
  EXPECT_LT(steps.front(), total);
  EXPECT_EQ(steps.back(), total);
}

}  // namespace
}  // namespace tuplegrid::test
