#include "tests/durability/durability.h"
#include "tuplegrid/server.h"

namespace tuplegrid::test {
namespace {

class Backups : public Durability {
 protected:
  /// Writes the backup, and gives what it holds.
  Contents back_up_something() const {
    const Grid grid = Grid::in_memory();
    const Space items = grid.create("items", item_fields, {.indexes = {{{"size"}}}});
    fill(items, 1, 200);
    items.put({{"id", 0}, {"colour", std::string(20'000, '.')}});
    grid.backup(file);
    return contents_of(grid);
  }

  /// Leaves a crashed grid's files in the folder.
  Files fill_folder() const {
    Grid grid = Grid::open(folder);
    fill(grid.create("earlier", item_fields), 1, 9);
    Files files = files_in(folder);
    grid.close();
    lay_out(folder, files);
    return files;
  }

  const fs::path file = place / "backup";
};

TEST_F(Backups, HoldAllThatARestartKeeps) {
  const Server server(
      {.listen = "127.0.0.1:0", .data = place / "served", .member = {.threads = 3}});
  const Grid grid = Grid::connect(server.address());
  const Space items = grid.create("items", item_fields, {.labels = {{"team", "red"}}});
  Ids order = from_to(1, 30);
  std::ranges::shuffle(order, random);
  for (const Id id : order) fill(items, id, id);
  grid.alter("items", {.add_fields = "note TEXT", .add_indexes = {{{"size"}}}});
  const std::optional<Lock> held = items.lock_browser().next();
  const Id bag_id = grid.create("bag", "size INTEGER").add({{"size", 1}});
  fill(grid.create("fleeting", item_fields, {.is_volatile = true}), 1, 9);
  grid.create("empty", item_fields);
  grid.backup(file);
  EXPECT_EQ(status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  restore(file, folder);
  EXPECT_EQ(status(folder).permissions(), fs::perms::owner_all);
  const Grid restored = Grid::open(folder, {.threads = 2});
  EXPECT_EQ(contents_of(restored), contents_of(grid));
  const Space copy = restored.space("items");
  EXPECT_EQ(ids_of(copy.query({}, {.order_by = "colour"})), order);
  EXPECT_EQ(restored.space("fleeting").count(), 0);
  EXPECT_GT(copy.put({{"id", id_of(held)}}), held->token());
  EXPECT_GT(restored.space("bag").add({}), bag_id);
}

// One writer numbers its puts, and goes round the keys of two spaces. So at any instant the
// entries have the latest numbers, with none left out.
TEST_F(Backups, AreOfOneInstantAcrossSpacesAndShards) {
  constexpr Id keys = 6000;
  const Grid grid = open_folder(place / "running", {.shards = 3});
  const std::array spaces{grid.create("even", item_fields), grid.create("odd", item_fields)};
  const std::string padding(500, '.');
  const auto numbered = [&](Id number) {
    return Tuple{{"id", number % keys}, {"size", number}, {"colour", padding}};
  };
  std::array batches{spaces[0].batch(), spaces[1].batch()};
  for (Id number = 0; number < keys; ++number) batches.at(number % 2).put(numbered(number));
  for (Batch& batch : batches) run_all(batch);

  std::atomic<Id> next = keys;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++next) spaces.at(next % 2).put(numbered(next));
  });
  int amid_writes = 0;
  ASSERT_TRUE(eventually([&] {
    remove(file);
    const Id before = next;
    grid.backup(file);
    const Id after = next;
    restore(file, folder, {.replace = true});
    const Grid restored = Grid::open(folder);
    Ids numbers;
    for (const char* name : {"even", "odd"}) {
      for (const Entry& entry : restored.space(name).query()) {
        numbers.push_back(entry.tuple().get<Id>("size"));
      }
    }
    const Id latest = std::ranges::max(numbers);
    EXPECT_TRUE(sorted(numbers) == from_to(latest - keys + 1, latest));
    EXPECT_GE(latest, before - 1);
    return after > latest + 5 && ++amid_writes == 3;
  }));
}

TEST_F(Backups, OverwriteNoFileAndLeaveNoneUnfinished) {
  const Grid grid = Grid::in_memory();
  write_file(file, "precious");
  EXPECT_ERROR(invalid_argument, "exists already", grid.backup(file));
  EXPECT_ERROR(disk_failed, "No such file or directory", grid.backup(place / "missing" / "file"));
  EXPECT_EQ(files_in(place), (Files{{"backup", "precious"}}));
}

TEST_F(Backups, ReplaceDataOnlyWhenAsked) {
  const Contents saved = back_up_something();
  const Files earlier = fill_folder();
  EXPECT_ERROR(invalid_argument, "has data already", restore(file, folder));
  EXPECT_TRUE(files_in(folder) == earlier);
  restore(file, folder, {.replace = true});
  EXPECT_EQ(contents_of(Grid::open(folder)), saved);
}

TEST_F(Backups, AreNotRestoredIntoAFolderInUse) {
  back_up_something();
  const Grid running = Grid::open(folder);
  fill(running.create("earlier", item_fields), 1, 9);
  const Files before = files_in(folder);
  EXPECT_ERROR(unavailable, "in use", restore(file, folder, {.replace = true}));
  EXPECT_TRUE(files_in(folder) == before);
}

TEST_F(Backups, ThatAreDamagedAreRefusedOrWhole) {
  const Contents saved = back_up_something();
  const Files earlier = fill_folder();
  const std::string whole = read_file(file);
  const auto is_refused = [&](const std::string& bytes) {
    write_file(file, bytes);
    try {
      restore(file, folder, {.replace = true});
    } catch (const Error& error) {
      EXPECT_TRUE(is_error(error, ErrorCode::damaged, file.string()));
      EXPECT_TRUE(files_in(folder) == earlier);
      EXPECT_ERROR(damaged, "", restore(file, place / "new"));
      EXPECT_FALSE(exists(place / "new"));
      EXPECT_TRUE(read_file(file) == bytes);
      return true;
    }
    EXPECT_EQ(contents_of(Grid::open(folder)), saved);
    lay_out(folder, earlier);
    return false;
  };
  EXPECT_TRUE(is_refused("id,size\n1,2\n3,4\n5,6\n7,8\n"));
  for (std::size_t size = 0; size < whole.size(); size += 4096) {
    EXPECT_TRUE(is_refused(whole.substr(0, size))) << "cut to " << size;
  }
  int refusals = 0;
  for (int turn = 0; turn < 80 && !HasFailure(); ++turn) {
    std::string bytes = whole;
    const std::size_t at = below(turn % 2 == 0 ? 100 : whole.size());
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << below(8));
    SCOPED_TRACE(fmt::format("byte {} is {}", at, int{bytes[at]}));
    refusals += is_refused(bytes) ? 1 : 0;
  }
  EXPECT_GT(refusals, 0);
}

}  // namespace
}  // namespace tuplegrid::test
