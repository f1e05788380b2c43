// What only a cluster does, with members in this process that come and go.

#include <list>

#include "tests/contract/mirror.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

class Cluster : public testing::Test {
 protected:
  using Groups = std::vector<std::string>;

  ServerOptions options_of(const std::string& name, const Groups& groups = {"default"}) const {
    return {.listen = "127.0.0.1:0",
            .data = name.empty() ? std::nullopt : std::optional(folder.path() / name),
            // Members need not have equally many shards.
            .member = {.threads = 1 + servers.size() % 2},
            .log = ignore_message,
            .cluster = ClusterOptions{.coordination = coordination, .seed = groups}};
  }

  /// Without a name it has no folder.
  Server& add(const std::string& name, const Groups& groups = {"default"}) {
    return servers.emplace_back(options_of(name, groups));
  }

  /// Has a member join, and the oldest leave.
  void turn_over(const Space& space) {
    add("member" + std::to_string(++turns));
    ASSERT_TRUE(space.wait_for_seeders(servers.size(), patience));
    servers.pop_front();
    ASSERT_TRUE(space.wait_for_seeders(servers.size(), patience));
  }

  Watchdog watchdog;
  TemporaryFolder folder;
  Coordination coordination = Coordination::in_process();
  std::list<Server> servers;
  int turns = 0;
  Grid grid = Grid::connect(add("first").address());
  Space items = grid.create("items", item_fields);
};

TEST_F(Cluster, BrowsersNeitherRepeatNorSkipWhatMoves) {
  fill(items, 1, 600);
  Browser all = items.get_browser();
  Browser snapshot = items.get_browser({}, {.scope = TimeScope::snapshot});
  Browser fresh = items.get_browser({}, {.scope = TimeScope::new_entries});
  LockBrowser locking = items.lock_browser({}, {.scope = TimeScope::snapshot});
  Cursor cursor = items.query();
  std::array<Ids, 4> seen;
  const auto read = [&](std::size_t limit) {
    const auto append = [](Ids& to, const Ids& ids) {
      to.insert(to.end(), ids.begin(), ids.end());
    };
    append(seen[0], ids_of(all.next_batch(limit, no_wait)));
    append(seen[1], ids_of(snapshot.next_batch(limit)));
    append(seen[2], ids_of(fresh.next_batch(limit, no_wait)));
    append(seen[3], ids_of(locking.next_batch(limit)));
  };
  for (const Id last : {700, 800}) {
    fill(items, last - 99, last);
    read(60);
    turn_over(items);
  }
  for (int round = 0; round < 6; ++round) read(1000);
  EXPECT_EQ(sorted(seen[0]), from_to(1, 800));
  EXPECT_EQ(sorted(seen[1]), from_to(1, 600));
  EXPECT_EQ(sorted(seen[2]), from_to(601, 800));
  EXPECT_EQ(sorted(seen[3]), from_to(1, 600));
  EXPECT_EQ(sorted(ids_of(std::move(cursor))), from_to(1, 600));
}

TEST(ClusterOfOne, AGetBrowserThatNeverCatchesUpForgetsWhatIsBehindIt) {
  const Server server(
      {.listen = "127.0.0.1:0",
       .member = {.listener_budget_bytes = 16 << 20},
       .cluster = ClusterOptions{.coordination = Coordination::in_process(), .seed = {"default"}}});
  const Grid grid = server.grid();
  const Space names = grid.create("names", "name TEXT PRIMARY KEY", {.is_volatile = true});
  Browser browser = names.get_browser();
  const std::size_t before = heap_bytes();
  names.put({{"name", "one ahead"}});
  for (int round = 0; round < 200; ++round) {
    Batch batch = names.batch();
    while (batch.size() < 10)
      batch.put({{"name", fmt::format("{:10000} {}", round, batch.size())}});
    run_all(batch);
    for (const Entry& entry : browser.next_batch(10)) batch.take(entry.key());
    ASSERT_EQ(run_all(batch).size(), 10U);
  }
  EXPECT_LT(heap_bytes(), before + (12 << 20));
}

TEST_F(Cluster, ListenersLocksAndWaitsGoOnWhileEveryMemberIsReplaced) {
  fill(items, 1, 100);
  EventBrowser events = items.event_browser("size > 10");
  Lock lock = items.lock(7).value();
  Background waiter([&] { EXPECT_EQ(id_of(items.take(-1, forever)), -1); });
  std::atomic<bool> is_over = false;
  Background writer([&] {
    Random random;
    while (!is_over) items.put(Item{random.between(8, 100), random.between(1, 20)});
  });
  for (int round = 0; round < 3; ++round) turn_over(items);
  is_over = true;
  writer.join();
  items.put(Item{-1});
  waiter.join();
  EXPECT_FALSE(items.lock(7, {.timeout = no_wait}));
  lock.complete();
  Mirror mirror;
  EXPECT_TRUE(mirror.catches_up(events, items, "size > 10"));
  EXPECT_EQ(mirror.resets(), 0);
}

TEST_F(Cluster, ASeededScopeFollowsItsMembersShare) {
  const Space lines = grid.create("lines", item_fields, {.is_volatile = true, .group = "mappers"});
  const Grid mapper = Grid::join({.coordination = coordination});
  const Space own = mapper.space("lines");
  const BrowserOptions seeded{.timeout = no_wait, .distribution = Distribution::seeded};
  EXPECT_ERROR(invalid_argument, "seed", own.get_browser({}, seeded));
  EXPECT_ERROR(invalid_argument, "client", lines.seed());
  EXPECT_ERROR(invalid_argument, "folder", mapper.space("items").seed());
  own.seed();
  add("", {"mappers"});
  ASSERT_TRUE(own.wait_for_seeders(2, patience));
  fill(lines, 1, 400);

  Browser share = own.get_browser({}, seeded);
  Browser snapshot =
      own.get_browser({}, {.scope = TimeScope::snapshot, .distribution = Distribution::seeded});
  EventBrowser events =
      own.event_browser({}, {.timeout = patience, .distribution = Distribution::seeded});
  Ids ids = drain(share);
  EXPECT_NEAR(static_cast<double>(ids.size()), 200, 60);
  servers.pop_back();
  while (ids.size() < 400) ids.push_back(id_of(share.next(patience)));
  EXPECT_EQ(sorted(ids), from_to(1, 400));
  EXPECT_ERROR(moved, "", snapshot.next());

  std::map<EventKind, std::size_t> counts;
  while (counts[EventKind::initial] + counts[EventKind::seed] < 400)
    ++counts[events.next().value().kind];
  EXPECT_GT(counts[EventKind::seed], 0U);
  add("", {"mappers"});
  EXPECT_EQ(events.next().value().kind, EventKind::unseed);
}

TEST_F(Cluster, AGroupThatHasLostItsSeedersHoldsNothingElseUp) {
  const Space lines = grid.create("lines", item_fields, {.is_volatile = true, .group = "mappers"});
  add("", {"mappers"});
  fill(lines, 1, 10);
  servers.pop_back();
  EXPECT_TRUE(eventually([&] { return grid.status().groups.at(1).unavailable == 512; }));
  EXPECT_EQ(grid.spaces().size(), 2U);
  grid.backup(folder.path() / "backup");
  add("", {"mappers"});
  EXPECT_EQ(grid.new_session().space("lines").count(), 0U);
}

TEST_F(Cluster, AMemberListenerTellsOfMembersAndClients) {
  const Grid outsider = Grid::join({.coordination = coordination});
  const Mailbox<MemberEvent> events;
  const MemberListener listener = outsider.listen_to_members(events);
  std::set<std::uint64_t> present;
  for (MemberEvent event; (event = events.next()).kind != MemberEventKind::synced;)
    present.insert(event.member.id);
  EXPECT_TRUE(present.contains(grid.session_id()));
  EXPECT_TRUE(present.contains(grid.status().members.at(0).id));

  const auto await = [&](MemberEventKind kind,
                         const std::function<bool(const MemberInfo&)>& is_meant) {
    for (MemberEvent event; event.kind != kind || !is_meant(event.member);) event = events.next();
  };
  Grid client = grid.new_session();
  client.space("items").count();
  const auto is_client = [id = client.session_id()](const MemberInfo& one) {
    return one.id == id && one.is_client;
  };
  await(MemberEventKind::join, is_client);
  client.close();
  await(MemberEventKind::leave, is_client);
  const auto is_second = [address = add("second").address()](const MemberInfo& one) {
    return one.address == address;
  };
  await(MemberEventKind::join, is_second);
  servers.pop_back();
  await(MemberEventKind::leave, is_second);
}

TEST_F(Cluster, ABackupIsOfOneInstantAcrossGroupsAndStartsAnotherCluster) {
  add("second", {"default", "savings"});
  const Space savings = grid.create("savings", item_fields, {.group = "savings"});
  for (const Space& space : {items, savings}) fill(space, 1, 20);
  std::atomic<bool> is_over = false;
  std::atomic<int> transfers = 0;
  Background teller([&] {
    for (Random random; !is_over; ++transfers) {
      Transaction transfer = grid.transaction({.pessimistic = true});
      transfer.update(items, random.between(1, 20), {.add = {{"size", -3}}});
      transfer.update(savings, random.between(1, 20), {.add = {{"size", 3}}});
      transfer.commit();
    }
  });
  const std::array<std::string, 3> names{"one", "two", "three"};
  for (const std::string& name : names) {
    const int before = transfers;
    EXPECT_TRUE(eventually([&] { return transfers > before; }));
    grid.backup(folder.path() / (name + ".backup"));
  }
  is_over = true;
  teller.join();

  for (const std::string& name : names) {
    restore(folder.path() / (name + ".backup"), folder.path() / name);
    coordination = Coordination::in_process();
    EXPECT_ERROR(invalid_argument, "must seed the group savings", Server(options_of(name)));
    const Server founder(options_of(name, {"default", "savings"}));
    const Grid restored = founder.grid();
    std::int64_t sum = 0;
    for (const char* space : {"items", "savings"}) {
      for (const Entry& entry : restored.space(space).query()) sum += item_of(entry).size.value();
    }
    EXPECT_EQ(sum, 420);
  }
  EXPECT_ERROR(invalid_argument, "one member's share", Grid::open(folder.path() / "one"));
}

TEST_F(Cluster, ACommitDoesNotWaitForAGetThatWaitsForIt) {
  const Mailbox<Results> got;
  items.batch().get(1, forever).run(got);
  Transaction transaction = grid.transaction();
  for (const Id id : {1, 2}) transaction.put(items, Item{id});
  transaction.commit();
  EXPECT_EQ(id_of(got.next().at(0).entry), 1);
}

TEST_F(Cluster, ACopyOfARunningMembersFolderIsRefused) {
  items.put(Item{1});
  copy(folder.path() / "first", folder.path() / "clone");
  items.put(Item{2});
  EXPECT_ERROR(invalid_argument, "a copy of it", Server(options_of("clone")));
  EXPECT_EQ(matching(items), from_to(1, 2));
}

TEST_F(Cluster, AFullMemberTakesNoCopies) {
  Batch batch = items.batch();
  for (const Id id : from_to(1, 2000)) batch.put(Item{id, id, std::string(10'000, 'x')});
  run_all(batch);
  ServerOptions options = options_of("small");
  constexpr std::uint64_t limit = 2 << 20;
  options.member.max_memory_bytes = limit;
  const Server& small = servers.emplace_back(options);
  EXPECT_TRUE(eventually([&] { return small.statistics().memory_bytes >= limit; }));
  EXPECT_FALSE(items.wait_for_seeders(2, 30 * moment));
  EXPECT_LT(small.statistics().memory_bytes, 3 * limit);
  EXPECT_EQ(items.count(), 2000U);
  servers.pop_back();
}

}  // namespace
}  // namespace tuplegrid::test
