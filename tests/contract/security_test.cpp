#include <fstream>
#include <list>
#include <sstream>

#include "tests/contract/contract.h"
#include "tests/contract/relay.h"

namespace tuplegrid::test {
namespace {

/// A secured server, or three members, with the space `items` and an item in it.
class SecuredGrid {
 public:
  explicit SecuredGrid(bool is_cluster = false, ServerOptions options = {}) {
    folder.certify({"127.0.0.1"});
    options.listen = "127.0.0.1:0";
    options.log = ignore_message;
    options.security = folder;
    options.member.threads = 2;
    options.on_shutdown = [] {};
    if (is_cluster) {
      options.cluster = {.coordination = Coordination::in_process(),
                         .seed = {std::string(default_group)},
                         .leave_timeout = no_wait};
    }
    for (const auto& [name, right] : rights)
      users[name] = folder.set_user({name, {{right, "it*"}}});
    users["stranger"] = folder.set_user({"stranger", {{Right::admin, "other"}}});
    users["root"] = folder.set_user({"root", {{Right::admin, "*"}}});
    while (servers.size() < (is_cluster ? 3U : 1U)) servers.emplace_back(options);
    const Space items = owner.emplace(server().grid()).create("items", item_fields, in_memory);
    items.wait_for_seeders(servers.size());
    items.put(Item{1, 1});
  }

  const Server& server() const { return servers.front(); }
  GridOptions as(const std::string& user) const {
    return {.log = ignore_message, .credentials = users.at(user)};
  }
  Grid connect(const std::string& user) const {
    return Grid::connect(server().address(), as(user));
  }

  static inline const SpaceOptions in_memory{.is_volatile = true};
  static inline const std::map<std::string, Right> rights{
      {"reader", Right::read}, {"writer", Right::write}, {"admin", Right::admin}};

  Watchdog watchdog;
  TemporaryFolder root;
  SecurityFolder folder{root.path() / "security"};
  std::map<std::string, Credentials> users;
  std::list<Server> servers;
  std::optional<Grid> owner;
};

struct WayIn {
  std::string_view name;
  bool is_cluster;
  bool is_in_process;
};
void PrintTo(const WayIn& way, std::ostream* out) { *out << way.name; }

class Rights : public testing::TestWithParam<WayIn> {
 protected:
  Grid log_in(const std::string& user) const {
    return GetParam().is_in_process ? secured.server().grid(secured.as(user))
                                    : secured.connect(user);
  }

  SecuredGrid secured{GetParam().is_cluster};
  const Grid& owner = secured.owner.value();
};
INSTANTIATE_TEST_SUITE_P(, Rights,
                         testing::Values(WayIn{"served", false, false},
                                         WayIn{"in_process", false, true},
                                         WayIn{"in_a_cluster", true, false},
                                         WayIn{"in_a_member", true, true}),
                         testing::PrintToStringParamName());

struct Deed {
  std::string_view name;
  /// The first of the stranger, reader, writer, admin and root who may do it.
  std::string_view least_user;
  std::function<void(const Grid&)> act;
};

#define DEED(user, ...)                                         \
  Deed {                                                        \
    #__VA_ARGS__, #user, [&](const Grid& grid) { __VA_ARGS__; } \
  }

void in_transaction(const Grid& grid, const std::function<void(Transaction&, const Space&)>& act) {
  Transaction transaction = grid.transaction();
  act(transaction, grid.space("items"));
  transaction.commit();
}

TEST_P(Rights, AllowAndRefuseEachKindOfCall) {
  const SpaceOptions& in_memory = SecuredGrid::in_memory;
  const auto with_letters = [](const char* name) {
    return SpaceOptions{.is_volatile = true, .max_deliveries = 1, .dead_letter = name};
  };
  const auto items = [](const Grid& grid) { return grid.space("items"); };
  const std::vector<Deed> deeds{
      DEED(stranger, grid.status()),
      DEED(stranger, grid.spaces()),
      DEED(reader, grid.find("items")),
      DEED(reader, grid.create("items", item_fields, in_memory)),
      DEED(reader, items(grid).get(1)),
      DEED(reader, items(grid).query().to_vector()),
      DEED(reader, items(grid).count()),
      DEED(reader, items(grid).explain("size = 1")),
      DEED(reader, items(grid).get_any("size = 1")),
      DEED(reader, items(grid).get_browser().next(no_wait)),
      DEED(reader, items(grid).event_browser().next(patience)),
      DEED(reader, in_transaction(grid, [](auto& work, auto& space) { work.get(space, 1); })),
      DEED(writer, items(grid).put(Item{2})),
      DEED(writer, items(grid).put_if_absent(Item{3})),
      DEED(writer, items(grid).compare_and_put(Item{2}, Item{2, 2})),
      DEED(writer, items(grid).compare_and_take(Item{3})),
      DEED(writer, items(grid).update(2, {.add = {{"size", 1}}})),
      DEED(writer, items(grid).take(2)),
      DEED(writer, items(grid).lock(1)),
      DEED(writer, run_all(items(grid).batch().get(1).put(Item{1, 1}))),
      DEED(writer, items(grid).take_any("size = 9")),
      DEED(writer, items(grid).take_browser("size = 9").next(no_wait)),
      DEED(writer, items(grid).lock_browser().next(no_wait)),
      DEED(writer, items(grid).clear("id > 1")),
      DEED(writer, in_transaction(grid, [](auto& work, auto& space) { work.put(space, Item{4}); })),
      DEED(writer, in_transaction(grid, [](auto& work, auto& space) { work.take(space, 4); })),
      DEED(admin, grid.create("itinerary", item_fields, with_letters("its letters"))),
      DEED(writer, grid.redrive("itinerary")),
      DEED(admin, grid.alter("itinerary", {.add_fields = "note TEXT"})),
      DEED(admin, grid.drop("itinerary")),
      DEED(root, grid.create("iterations", item_fields, with_letters("secret letters"))),
      DEED(root, grid.backup(secured.root.path() / "backup")),
  };
  std::map<std::string, Grid> sessions;
  for (const auto& [name, credentials] : secured.users) sessions.emplace(name, log_in(name));
  for (const Deed& deed : deeds) {
    for (const std::string user : {"stranger", "reader", "writer", "admin", "root"}) {
      SCOPED_TRACE(fmt::format("{}: {}", user, deed.name));
      if (user == deed.least_user) {
        EXPECT_NO_THROW(deed.act(sessions.at(user)));
        break;
      }
      EXPECT_ERROR(denied, "the user " + user + " lacks the right", deed.act(sessions.at(user)));
    }
  }
  EXPECT_ERROR(denied, "admin on *", sessions.at("admin").shut_down());
  EXPECT_ERROR(denied, "admin on *", sessions.at("admin").set_backups("default", 0));
  EXPECT_ERROR(denied, "admin on *", sessions.at("admin").accept_loss("default"));
  EXPECT_ERROR(denied, "reader", sessions.at("reader").new_session().space("items").put(Item{2}));
  EXPECT_ERROR(definition_conflict, "", sessions.at("reader").create("items", "id INTEGER"));
  EXPECT_EQ(matching(owner.space("items")), Ids{1});
}

TEST_P(Rights, HideSpacesAndStopAWholeTransaction) {
  const Space ledger = owner.create("ledger", item_fields, SecuredGrid::in_memory);
  const Space hidden = owner.create("hidden", item_fields, SecuredGrid::in_memory);
  secured.users["clerk"] =
      secured.folder.set_user({"clerk", {{Right::write, "items"}, {Right::read, "*ger"}}});
  std::optional<Grid> clerk;
  ASSERT_TRUE(eventually([&] {
    try {
      return clerk = log_in("clerk"), true;
    } catch (const Error&) {
      return false;
    }
  }));
  Lines names;
  for (const SpaceInfo& info : clerk.value().spaces()) names.push_back(info.definition.name);
  EXPECT_EQ(names, (Lines{"items", "ledger"}));
  EXPECT_ERROR(denied, "hidden", clerk.value().find("hidden"));
  EXPECT_ERROR(denied, "missing", clerk.value().find("missing"));
  Transaction work = clerk.value().transaction();
  for (Id id = 2; id < 30; ++id) work.put(clerk.value().space("items"), Item{id});
  work.put(clerk.value().space("ledger"), Item{1});
  EXPECT_ERROR(denied, "write on ledger", work.commit());
  EXPECT_EQ(owner.space("items").count() + ledger.count(), 1U);
}

TEST_P(Rights, EndWithTheUserAndSoDoItsListenersAndLocks) {
  const Grid writer = log_in("writer");
  const Space items = writer.space("items");
  EventBrowser events = items.event_browser({}, {.scope = TimeScope::new_entries});
  ASSERT_EQ(next_events(events, 1), Lines{"synced"});
  const Lock held = lock_next(items);
  const Grid reader = log_in("reader");
  secured.folder.remove_user("writer");
  EXPECT_TRUE(owner.space("items").lock(1, {.timeout = 5s}));
  EXPECT_ERROR(unauthenticated, "", [&] {
    while (events.next(patience)) continue;
  }());
  EXPECT_TRUE(eventually([&] {
    try {
      return items.get(1), false;
    } catch (const Error& error) {
      return error.code() == ErrorCode::unauthenticated;
    }
  }));
  EXPECT_ERROR(unauthenticated, "name or secret", log_in("writer"));
  EXPECT_EQ(reader.space("items").count(), 1U);
}

TEST(Logins, NeedTheSecretTheAuthorityAndTheHostsName) {
  const SecuredGrid secured;
  const std::string address = secured.server().address();
  const auto changed = [&](std::string Credentials::* part, const std::string& value) {
    GridOptions options = secured.as("reader");
    options.credentials.value().*part = value;
    return options;
  };
  const SecuredGrid another;
  EXPECT_ERROR(unauthenticated, "needs credentials", Grid::connect(address));
  for (const GridOptions& wrong :
       {changed(&Credentials::secret, ""), changed(&Credentials::user, "root"),
        changed(&Credentials::user, ""), changed(&Credentials::user, "nobody")}) {
    EXPECT_ERROR(unauthenticated, "", secured.server().grid(wrong));
    EXPECT_ERROR(unauthenticated, "name or secret is wrong", Grid::connect(address, wrong));
  }
  EXPECT_ERROR(unauthenticated, "can't be trusted", Grid::connect(address, another.as("reader")));
  EXPECT_ERROR(unauthenticated, "can't be trusted",
               Grid::connect(address, changed(&Credentials::authority, "")));
  EXPECT_ERROR(invalid_argument, "PEM",
               Grid::connect(address, changed(&Credentials::authority, "x")));
  EXPECT_ERROR(
      unauthenticated, "hostname mismatch",
      Grid::connect("localhost" + address.substr(address.find(':')), secured.as("reader")));

  secured.folder.certify({"localhost", "127.0.0.2"});
  const Server renewed(
      {.listen = "127.0.0.1:0", .log = ignore_message, .security = secured.folder});
  const std::string port = renewed.address().substr(address.find(':'));
  EXPECT_NO_THROW(Grid::connect("localhost" + port, secured.as("reader")));
  EXPECT_ERROR(unauthenticated, "IP address mismatch",
               Grid::connect(renewed.address(), secured.as("reader")));

  const Server open({.listen = "127.0.0.1:0", .log = ignore_message});
  EXPECT_ERROR(unauthenticated, "doesn't speak TLS",
               Grid::connect(open.address(), secured.as("reader")));
  EXPECT_ERROR(unauthenticated, "no users", open.grid(secured.as("reader")));
}

TEST(Logins, LeaveNoSecretInTheFolder) {
  const SecuredGrid secured;
  const Credentials& root = secured.users.at("root");
  namespace fs = std::filesystem;
  EXPECT_EQ(fs::status(secured.folder.path()).permissions(), fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(secured.folder.path())) {
    std::stringstream text;
    text << std::ifstream(file.path()).rdbuf();
    EXPECT_EQ(text.str().find(root.secret), std::string::npos) << file.path();
  }
  const fs::path file = secured.root.path() / "root.credentials";
  root.write(file);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(secured.server().authenticate(Credentials::read(file)),
            (User{"root", {{Right::admin, "*"}}}));
  EXPECT_ERROR(invalid_argument, "not a file of credentials",
               Credentials::read(secured.folder.key_file()));
  EXPECT_ERROR(invalid_argument, "host name", secured.folder.certify({"a,IP:10.0.0.1"}));
  EXPECT_ERROR(invalid_argument, "name", secured.folder.set_user({""}));
}

TEST(Logins, MatchPatternsWithStars) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"*", "a", true},    {"a", "a", true},        {"a", "ab", false},    {"a", "A", false},
      {"a*", "a", true},   {"a*", "ba", false},     {"*a", "ab", false},   {"a*a", "a", false},
      {"a*a", "aa", true}, {"a*b*c", "acbc", true}, {"*b*b", "ab", false}, {"a*", "*", false}};
  for (const auto& [pattern, space, fits] : cases)
    EXPECT_EQ((User{"u", {{Right::write, pattern}}}.may(Right::read, space)), fits)
        << pattern << space;
}

TEST(Encryption, CarriesAnySizeUnreadablyAndAcrossCuts) {
  const SecuredGrid secured;
  std::atomic<bool> was_readable = false;
  Relay relay(secured.server().address(), [&](const std::string& bytes) {
    if (bytes.contains("xxxxxxxx") || bytes.contains("writer")) was_readable = true;
  });
  const Grid grid = Grid::connect(relay.address(), secured.as("writer"));
  const Space items = grid.space("items");
  items.take(1);
  EventBrowser events = items.event_browser();
  ASSERT_EQ(next_events(events, 1), Lines{"synced"});
  constexpr int writers = 3;
  constexpr Id sizes = 23;
  in_parallel(writers, [&](int writer) {
    for (Id power = 0; power < sizes; ++power) {
      const Item item{writer * sizes + power, power, std::string(std::size_t{1} << power, 'x')};
      if (power % 7 == 6 && writer == 0) relay.cut_after(Relay::replies, 100);
      items.put(item);
      EXPECT_TRUE(item_of(items.get(item.id)) == item);
    }
  });
  Ids seen;
  while (std::ssize(seen) < writers * sizes) {
    const Event event = events.next(patience).value();
    if (event.kind == EventKind::put) seen.push_back(id_of(event.entry));
  }
  EXPECT_EQ(sorted(seen), from_to(0, writers * sizes - 1));
  EXPECT_GT(relay.strikes(), 0);
  EXPECT_FALSE(was_readable);
}

TEST(Limits, AreTheServersOwnForEveryClient) {
  for (const bool is_cluster : {false, true}) {
    const SecuredGrid secured(is_cluster,
                              {.member = {.max_tuple_bytes = 2000, .max_subscriptions = 3}});
    const Grid grid = secured.connect("admin");
    const Space items = grid.space("items");
    items.put(Item{1, 1, std::string(1950, 'x')});
    EXPECT_ERROR(too_large, "2000 bytes", items.put(Item{1, 1, std::string(2000, 'x')}));
    grid.alter("items", {.add_fields = "note TEXT"});
    EXPECT_ERROR(too_large, "2000 bytes",
                 items.update(1, {.set = {{"note", std::string(99, 'x')}}}));
    std::vector<EventBrowser> open;
    while (open.size() < 3) open.push_back(items.event_browser());
    EXPECT_ERROR(too_large, "limit of 3", items.event_browser());
    EXPECT_ERROR(too_large, "limit of 3", items.take_browser());
    open.clear();
    EXPECT_TRUE(eventually([&] {
      try {
        return items.count() == 1;
      } catch (const Error&) {
        return false;
      }
    }));
  }
}

}  // namespace
}  // namespace tuplegrid::test
