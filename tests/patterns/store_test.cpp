#include <sqlite3.h>

#include <fstream>

#include "tests/patterns/child.h"
#include "tuplegrid/patterns/backing_store.h"

namespace tuplegrid::test {
namespace {

using namespace patterns;
namespace fs = std::filesystem;

CONTRACT_SUITE(StoredSpaces);
CONTRACT_SUITE_ON(StoringProcesses, deployments_with_an_address());

const StoredSpaceOptions on_flush_alone{.write_delay = forever};

/// A name that ends in .db is an SQLite file, and any other a folder.
std::shared_ptr<BackingStore> store_at(const fs::path& path, const Definition& definition) {
  if (path.extension() == ".db") return sqlite_store(path, definition.name, definition);
  return folder_store(path, definition);
}

void save(BackingStore& store, const std::vector<StoreWrite>& writes) {
  store.save([&] { return writes; });
}

void execute(const fs::path& file, const char* sql) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK) << sql;
  sqlite3_close(database);
}

/// Lets a test step in once a store has been read, or a saver has collected its writes.
struct Intercepted : BackingStore {
  explicit Intercepted(std::shared_ptr<BackingStore> real) : store(std::move(real)) {}

  std::optional<Tuple> load(const Key& key) override {
    std::optional<Tuple> tuple = store->load(key);
    after_load();
    return tuple;
  }

  void save(const Collect& collect) override {
    store->save([&] {
      std::vector<StoreWrite> writes = collect();
      after_collect();
      return writes;
    });
  }

  std::shared_ptr<BackingStore> store;
  std::function<void()> after_load = [] {};
  std::function<void()> after_collect = [] {};
};

struct Stores : testing::Test {
  Definition define(std::string_view fields) const {
    return grid.create("a \"table\"", fields).definition();
  }

  Grid grid = Grid::in_memory();
  TemporaryFolder folder;
};

TEST_F(Stores, KeepEveryType) {
  const Definition definition = define(
      "day DATE, \"order\" TEXT, b BOOLEAN, i INTEGER, d DOUBLE, x BLOB, t TIMESTAMP, j JSON, "
      "n TEXT, PRIMARY KEY (day, \"order\")");
  const Date day{std::chrono::days(19000)};
  const Key key{day, std::string("it's\0é", 7)};
  const Tuple tuple{{"day", day},
                    {"order", key[1]},
                    {"b", true},
                    {"i", INT64_MIN},
                    {"d", 0.1 + 0.2},
                    {"x", Blob{}},
                    {"t", Timestamp(day) + 1us},
                    {"j", Json{"[1]"}},
                    {"n", nullptr}};
  for (const char* name : {"store.db", "files"}) {
    save(*store_at(folder.path() / name, definition), {{key, tuple}});
    const auto store = store_at(folder.path() / name, definition);
    EXPECT_EQ(store->load(key), tuple) << name;
    save(*store, {{key, {}}, {key, {}}});
    EXPECT_FALSE(store->load(key)) << name;
  }
}

TEST_F(Stores, NoKeyEscapesItsFolderOrMeetsAnother) {
  const Definition definition = define("a TEXT, b TEXT, PRIMARY KEY (a, b)");
  const fs::path files = folder.path() / "inner" / "files";
  const auto store = folder_store(files, definition);
  const Lines parts{
      "", "%", ".", "..", "../x", folder.path() / "x", ",", "%2C", std::string(1, '\0'), ".draft"};
  std::vector<StoreWrite> writes;
  for (const std::string& part : parts) {
    writes.push_back({{part, "b"}, Tuple{{"a", part}, {"b", "b"}}});
    writes.push_back({{"", part}, Tuple{{"a", ""}, {"b", part}}});
  }
  save(*store, writes);
  for (const StoreWrite& write : writes) EXPECT_EQ(store->load(write.key), write.tuple);
  EXPECT_EQ(std::distance(fs::directory_iterator(files), {}), writes.size());
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder.path()), {}), writes.size() + 2);

  const fs::path outside = folder.path() / "outside";
  std::ofstream(outside) << "{}";
  fs::create_symlink(outside, files / "link,b.json");
  EXPECT_ERROR(disk_failed, "link,b.json", store->load({"link", "b"}));
  save(*store, {{{"link", "b"}, Tuple{{"a", "link"}, {"b", "b"}}}});
  EXPECT_EQ(fs::file_size(outside), 2);

  const StoredSpace stored(grid, grid.space(definition.name), store);
  EXPECT_ERROR(too_large, "too long", stored.put({{"a", std::string(250, 'a')}, {"b", ""}}));
  EXPECT_FALSE(stored.get({std::string(250, 'a'), ""}));
}

TEST_F(Stores, AnSqliteTableKeepsItsOtherColumnsAndOneRefusedWriteHoldsUpNoOther) {
  const fs::path file = folder.path() / "shop.db";
  execute(file,
          "CREATE TABLE t (id INTEGER PRIMARY KEY, size CHECK (size <> 13), note); "
          "INSERT INTO t VALUES (1, 10, 'kept'), (4, 'many', NULL)");
  const Space space = grid.create("t", "id INTEGER PRIMARY KEY, size INTEGER");
  const auto store = sqlite_store(file, "t", space.definition());
  const StoredSpace stored(grid, space, store, on_flush_alone);
  EXPECT_ERROR(invalid_tuple, "the size of [4] is no INTEGER", stored.get(4));
  for (const int id : {1, 2, 3}) stored.put({{"id", id}, {"size", id + 11}});
  EXPECT_ERROR(invalid_tuple, "CHECK", stored.flush());
  EXPECT_EQ(stored.unsaved(), 1);
  const Space noted = grid.create("noted", "id INTEGER PRIMARY KEY, size INTEGER, note TEXT");
  EXPECT_EQ(sqlite_store(file, "t", noted.definition())->load({1}),
            Tuple({{"id", 1}, {"size", 12}, {"note", "kept"}}));
  EXPECT_ERROR(invalid_definition, "no such column",
               sqlite_store(file, "t", define("\"key\" TEXT PRIMARY KEY")));
}

TEST_P(StoredSpaces, ReadThroughAndNeverShowWhatAnUnsavedWriteReplaced) {
  const TemporaryFolder folder;
  const Space small = grid.create("small", item_fields,
                                  {.is_volatile = true, .capacity = 1, .evict = Eviction::lru});
  const auto store = store_at(folder.path() / "store.db", small.definition());
  save(*store, {{{1}, Tuple(Item{1, 10})}, {{2}, Tuple(Item{2, 20})}});
  const StoredSpace stored(grid, small, store, on_flush_alone);
  EXPECT_EQ(stored.get(1), Tuple(Item{1, 10}));
  EXPECT_TRUE(small.get(1));
  stored.put(Item{1, 11});
  stored.remove(2);
  stored.put(Item{3, 30});
  EXPECT_FALSE(small.get(1));
  EXPECT_EQ(stored.get(1), Tuple(Item{1, 11}));
  EXPECT_FALSE(stored.get(2));
  EXPECT_EQ(store->load({1}), Tuple(Item{1, 10}));
  stored.flush();
  EXPECT_EQ(stored.unsaved(), 0);
  EXPECT_EQ(store->load({1}), Tuple(Item{1, 11}));
  EXPECT_FALSE(store->load({2}));
}

TEST_P(StoredSpaces, LoseNoWriteThatComesDuringALoadOrASave) {
  const TemporaryFolder folder;
  const auto store = std::make_shared<Intercepted>(store_at(folder.path(), items.definition()));
  const StoredSpace stored(grid, items, store, on_flush_alone);
  stored.put(Item{1, 10});
  store->after_collect = [&] { stored.put(Item{1, 20}); };
  stored.flush();
  store->after_collect = [] {};
  stored.flush();
  items.clear();
  std::optional<Background> remover;
  store->after_load = [&] { EXPECT_TRUE(remover.emplace([&] { stored.remove(1); }).is_waiting()); };
  EXPECT_EQ(stored.get(1), Tuple(Item{1, 20}));
  remover->join();
  EXPECT_FALSE(stored.get(1));
}

TEST_P(StoredSpaces, AStalledSaverPutsNoOldValueOverANewOne) {
  const TemporaryFolder folder;
  for (const fs::path& path : {folder.path() / "store.db", folder.path() / "files"}) {
    const auto slow = std::make_shared<Intercepted>(store_at(path, items.definition()));
    const StoredSpace stalled(grid, items, slow, on_flush_alone);
    const StoredSpace other(grid, items, store_at(path, items.definition()), on_flush_alone);
    std::optional<Background> saver;
    slow->after_collect = [&] {
      other.put(Item{1, 20});
      EXPECT_TRUE(saver.emplace([&] { other.flush(); }).is_waiting());
    };
    stalled.put(Item{1, 10});
    stalled.flush();
    saver->join();
    EXPECT_EQ(slow->load({1}), Tuple(Item{1, 20}));
  }
}

TEST_F(Stores, WritesOutlastAStoreThatFailsAndARestartOfTheGrid) {
  const fs::path files = folder.path() / "files";
  const auto items_in = [](const Grid& opened) {
    return opened.create("items", item_fields, {.is_volatile = true});
  };
  const auto store = folder_store(files, items_in(grid).definition());
  fs::remove(files);
  {
    const Grid before = Grid::open(folder.path() / "data");
    StoredSpace(before, items_in(before), store, on_flush_alone).put(Item{1, 10});
  }
  const Grid after = Grid::open(folder.path() / "data");
  const Mailbox<std::string> complaints;
  const StoredSpace stored(
      after, items_in(after), store,
      {.write_delay = no_wait, .log = [=](std::string_view why) { complaints(std::string(why)); }});
  EXPECT_NE(complaints.next().find("No such file"), std::string::npos);
  fs::create_directory(files);
  EXPECT_TRUE(eventually([&] { return stored.unsaved() == 0; }));
  EXPECT_EQ(store->load({1}), Tuple(Item{1, 10}));
}

TEST_F(Stores, GetWhatWaitsWhenAStoredSpaceEnds) {
  const Space items = grid.create("items", item_fields);
  const auto store = folder_store(folder.path(), items.definition());
  StoredSpace(grid, items, store, {.write_delay = 1h}).put(Item{1, 10});
  EXPECT_EQ(store->load({1}), Tuple(Item{1, 10}));
  EXPECT_ERROR(invalid_argument, "needs a file", sqlite_store("", "items", items.definition()));
}

TEST_P(StoredSpaces, LoseNothingWhenTheirSpaceGainsAField) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "store.db";
  const Space space = grid.create("t", "size INTEGER, id INTEGER PRIMARY KEY");
  const StoredSpace older(grid, space, store_at(file, space.definition()), on_flush_alone);
  older.put({{"id", 1}, {"size", 10}});
  grid.alter("t", {.add_fields = "note TEXT"});
  execute(file, "ALTER TABLE t ADD note TEXT");
  const auto store = store_at(file, space.definition());
  const StoredSpace newer(grid, space, store, on_flush_alone);
  newer.put({{"id", 2}, {"note", "new"}});
  EXPECT_ERROR(invalid_tuple, "lacks a field", older.flush());
  newer.flush();
  EXPECT_EQ(store->load({1}), Tuple({{"id", 1}, {"size", 10}, {"note", nullptr}}));
  EXPECT_EQ(store->load({2}), Tuple({{"id", 2}, {"size", nullptr}, {"note", "new"}}));
}

const Role dying_saver([](const Grid& grid, const std::string& path) {
  const Space items = grid.space("items");
  const auto store = std::make_shared<Intercepted>(store_at(path, items.definition()));
  store->after_collect = hold_until_killed;
  const StoredSpace stored(grid, items, store, on_flush_alone);
  for (const Id id : from_to(1, 20)) stored.put(Item{id, id});
  stored.flush();
});

TEST_P(StoringProcesses, LoseNoWriteOfOneThatIsKilledWhileItSaves) {
  const TemporaryFolder folder;
  for (const fs::path& path : {folder.path() / "store.db", folder.path() / "files"}) {
    const auto store = store_at(path, items.definition());
    Child victim(*deployment, dying_saver, path);
    victim.await_ready();
    victim.kill();
    EXPECT_FALSE(store->load({1}));
    const StoredSpace heir(grid, items, store, {.write_delay = no_wait});
    ASSERT_TRUE(eventually([&] { return heir.unsaved() == 0; }));
    for (const Id id : from_to(1, 20)) EXPECT_EQ(store->load({id}), Tuple(Item{id, id}));
  }
}

const Role storing_writer([](const Grid& grid, const std::string& path) {
  const Space items = grid.space("items");
  const StoredSpace stored(grid, items, store_at(path, items.definition()),
                           {.write_delay = no_wait});
  const auto own = static_cast<Id>(grid.session_id());
  for (Id turn = 0; turn < 40; ++turn) {
    turn % 7 == 0 ? stored.remove(turn % 3) : stored.put(Item{turn % 3, turn, {}, own % 1000});
    stored.get((turn + 1) % 3);
  }
  stored.flush();
});

TEST_P(StoringProcesses, LeaveTheStoreEqualToTheSpace) {
  const TemporaryFolder folder;
  for (const fs::path& path : {folder.path() / "store.db", folder.path() / "files"}) {
    const auto store = store_at(path, items.definition());
    Child first(*deployment, storing_writer, path);
    Child second(*deployment, storing_writer, path);
    first.join();
    second.join();
    for (const Id id : from_to(0, 2)) EXPECT_EQ(store->load({id}), items.get(id).value().tuple());
  }
}

}  // namespace
}  // namespace tuplegrid::test
