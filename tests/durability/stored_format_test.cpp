// format-1/ is a data folder that every release must open, and format-1.txt lists its entries.
// `durability_test --gtest_also_run_disabled_tests --gtest_filter='*WriteFormat1'` writes both
// anew, which is right only while no release has stored this version.

#include "tests/durability/durability.h"

namespace tuplegrid::test {
namespace {

using namespace std::chrono;

const fs::path stored_folder = fs::path(TUPLEGRID_STORED_FOLDERS) / "format-1";
const fs::path stored_listing = stored_folder.string() + ".txt";

constexpr std::string_view every_type =
    "b BOOLEAN, i INTEGER, r DOUBLE, t TEXT, x BLOB, d DATE, s TIMESTAMP, j JSON";

void put_every_type(const Space& space) {
  space.put({{"b", false},
             {"i", 0},
             {"r", 0.0},
             {"t", ""},
             {"x", Blob{}},
             {"d", 1970y / 1 / 1},
             {"s", Timestamp()}});
  space.put({{"b", true},
             {"i", INT64_MIN},
             {"r", -1.5e-300},
             {"t", "Émile\n\"世界\""},
             {"x", Blob{{'\0', '\xff', '\x7f'}}},
             {"d", 1y / 1 / 1},
             {"s", sys_days(1y / 1 / 1) + 1us},
             {"j", Json{R"({"a":[1,null]})"}}});
  space.put({{"b", true},
             {"i", 70'000},
             {"r", 0.1},
             {"t", std::string(300, 't')},
             {"x", Blob{"x"}},
             {"d", 9999y / 12 / 31},
             {"s", sys_days(9999y / 12 / 31) + 24h - 1us},
             {"j", Json{"null"}}});
}

void use_queue_options(const Grid& grid, const std::string& prefix) {
  const Space jobs = grid.create(prefix + "jobs", item_fields,
                                 {.ttl = years(100),
                                  .capacity = 1'000'000,
                                  .max_deliveries = 2,
                                  .dead_letter = prefix + "dead",
                                  .back_off = years(50),
                                  .max_back_off = years(60),
                                  .serial_by = "colour"});
  const auto deliver = [&](Id id) { return jobs.lock_browser({"id = ?", id}).next().value(); };
  jobs.put({{"id", 1}, {"colour", "red"}}, {.at = sys_days(2150y / 1 / 1)});
  jobs.put({{"id", 2}, {"colour", "red"}}, {.ttl = forever});
  jobs.put({{"id", 3}}, {.delay = 1ms});
  deliver(3).release();
  fill(jobs, 4, 5);
  deliver(4).fail("not now");
  deliver(5);
  deliver(5).fail("never");

  const Space cache =
      grid.create(prefix + "cache", item_fields, {.capacity = 2, .evict = Eviction::lru});
  fill(cache, 1, 3);
}

/// A later start must have none of these, though nothing is recorded of the end of the last two.
void put_passing_entries(const Space& space) {
  EventBrowser events = space.event_browser();
  space.put({{"id", 1}}, {.ttl = 1ms});
  while (events.next(patience).value().kind != EventKind::expire) continue;
  space.put({{"id", 2}}, {.ttl = 1s});
  space.put({{"id", 3}}, {.ephemeral = true});
}

/// Makes changes of every kind, to spaces with every type and option. The locks must stay held.
std::vector<Lock> populate(const Grid& grid, const std::string& prefix) {
  put_every_type(grid.create(prefix + "keyed",
                             fmt::format("{}, PRIMARY KEY (t, b, i, r, x, d, s)", every_type)));
  const Space bag = grid.create(prefix + "bag", every_type, {.distribute_by = {"i"}});
  put_every_type(bag);
  bag.put({});

  const Space orders = grid.create(
      prefix + "orders", "region TEXT, id INTEGER, price DOUBLE NOT NULL, PRIMARY KEY (region, id)",
      {.indexes = {{{"price", "id"}}, {{"id"}}},
       .distribute_by = {"region"},
       .labels = {{"team", "red"}, {"tier", "1"}}});
  for (const Id id : {300, 1, -2, 4}) orders.put({{"region", "eu"}, {"id", id}, {"price", id}});
  grid.alter(orders.name(), {.add_fields = "\"sent on\" DATE",
                             .add_indexes = {{{"sent on"}, IndexKind::hash}},
                             .drop_indexes = {{{"id"}}}});
  orders.update({"eu", 1}, {.set = {{"sent on", 2024y / 2 / 29}}, .add = {{"price", 0.25}}});
  orders.take({"eu", 4});

  const Space queue = grid.create(prefix + "queue", item_fields);
  for (const Id id : {5, 3, 4, 1, 2}) fill(queue, id, id);
  const auto deliver = [&](Id id) { return queue.lock_browser({"id = ?", id}).next().value(); };
  deliver(1);
  deliver(1).release({{"id", 1}, {"size", 10}});
  deliver(2).complete();
  deliver(3);
  std::vector<Lock> held;
  held.push_back(deliver(3));

  use_queue_options(grid, prefix);
  put_passing_entries(grid.create(prefix + "passing", item_fields));
  const Space fleeting = grid.create(prefix + "fleeting", item_fields, {.is_volatile = true});
  Transaction transaction = grid.transaction();
  for (const Id id : {7, 8, 9}) {
    transaction.put(fleeting, {{"id", id}});
    transaction.put(orders, {{"region", std::to_string(id)}, {"id", id}, {"price", 0.5}});
  }
  transaction.commit();
  fill(grid.create(prefix + "dropped", item_fields), 1, 3);
  grid.drop(prefix + "dropped");
  return held;
}

const std::array<std::string, 2> prefixes{"checkpointed ", "recorded "};

std::string listing_of(const Grid& grid) {
  return fmt::format("{}\n", fmt::join(contents_of(grid).entries, "\n"));
}

/// What doesn't depend on when and where the entries were put.
Lines values_in(const Space& space) {
  Lines values;
  for (const Entry& entry : space.query()) {
    Tuple tuple = entry.tuple();
    if (tuple.contains(dead_letter_failed_at)) tuple.set(dead_letter_failed_at, nullptr);
    values.push_back(fmt::format("{} {}", tuple, entry.deliveries()));
    EXPECT_TRUE(space.get(entry.key())) << "its partition has changed: " << entry.tuple();
  }
  std::ranges::sort(values);
  return values;
}

using StoredFormat = OnShards;
ON_ONE_AND_THREE_SHARDS(StoredFormat);

TEST_P(StoredFormat, Version1OpensWithAllItsValues) {
  lay_out(folder, files_in(stored_folder));
  const Grid grid = Grid::open(folder, {.threads = shards});
  EXPECT_EQ(listing_of(grid), read_file(stored_listing));

  const Grid expected = Grid::in_memory();
  for (const std::string& prefix : prefixes) {
    populate(expected, prefix);
    const Space orders = grid.space(prefix + "orders");
    EXPECT_EQ(matching(orders, "price > 1"), (Ids{1, 300}));
    EXPECT_EQ(matching(orders, "\"sent on\" = DATE '2024-02-29'"), Ids{1});
    const Space queue = grid.space(prefix + "queue");
    EXPECT_EQ(ids_of(queue.query({}, {.order_by = "colour"})), (Ids{5, 3, 4, 1}));
    EXPECT_TRUE(queue.lock(3, {.timeout = no_wait}));
    std::vector<Lock> ready = grid.space(prefix + "jobs").lock_browser().next_batch(9, no_wait);
    EXPECT_EQ(ids_of(ready), Ids{3}) << "1 isn't due, 2 is behind it, and 4 is backing off";
    for (Lock& lock : ready) lock.release();
    for (const char* emptied : {"fleeting", "passing"}) expected.space(prefix + emptied).clear();
  }
  EXPECT_EQ(contents_of(grid).definitions, contents_of(expected).definitions);
  for (const SpaceInfo& space : expected.spaces()) {
    const std::string& name = space.definition.name;
    EXPECT_EQ(values_in(grid.space(name)), values_in(expected.space(name))) << name;
  }
}

// With TUPLEGRID_KEEP_FORMAT set, what this writes replaces the stored folder and its listing.
TEST_F(Durability, KeepsEveryTypeAndOptionThroughACrashAndAnOrderlyEnd) {
  populate(Grid::open(folder, {.threads = 2}), prefixes[0]);
  force_checkpoint(folder, 2);
  Grid grid = Grid::open(folder, {.threads = 2});
  const std::vector<Lock> held = populate(grid, prefixes[1]);
  const Files crashed = files_in(folder);
  grid.close();
  // A start and an orderly end move the log into the file, and add no record.
  lay_out(folder, crashed);
  Grid::open(folder);
  const Files ended = files_in(folder);

  const auto listing_from = [&](const Files& files) {
    lay_out(folder, files);
    const Grid opened = Grid::open(folder);
    EXPECT_TRUE(eventually([&] { return opened.space(prefixes[1] + "passing").count() == 0; }));
    return listing_of(opened);
  };
  const std::string listing = listing_from(crashed);
  EXPECT_EQ(listing_from(ended), listing);
  if (std::getenv("TUPLEGRID_KEEP_FORMAT") == nullptr) return;
  lay_out(stored_folder, ended);
  write_file(stored_listing, listing);
}

}  // namespace
}  // namespace tuplegrid::test
