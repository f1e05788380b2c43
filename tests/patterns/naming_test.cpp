// Domains and the name service.

#include "tests/patterns/child.h"
#include "tuplegrid/patterns/domain.h"
#include "tuplegrid/patterns/names.h"

namespace tuplegrid::test {
namespace {

using namespace patterns;

CONTRACT_SUITE(Domains);
CONTRACT_SUITE_ON(DomainProcesses, deployments_with_an_address());
CONTRACT_SUITE(Names);
CONTRACT_SUITE_ON(NamedProcesses, deployments_with_an_address());
CONTRACT_SUITE_ON(NamesUnderFaults, served_deployments());

TEST_P(Domains, ExistWhileTheyHaveDataAndDefaultToTheProgram) {
  const Domain own(grid);
  const Domain shop(grid, "shop");
  EXPECT_EQ(Domain::names(grid), Lines());
  own.set("port", 80);
  shop.set("port", "none");
  shop.add_to_list("hosts", "a");
  EXPECT_EQ(Domain::names(grid), Lines({"patterns_test", "shop"}));
  EXPECT_EQ(shop.keys(), Lines({"hosts", "port"}));
  shop.clear();
  EXPECT_EQ(own.get("port"), Value(80));
  EXPECT_TRUE(own.remove("port"));
  EXPECT_FALSE(own.remove("port"));
  EXPECT_FALSE(own.get("port", moment));
  EXPECT_EQ(Domain::names(grid), Lines());
}

TEST_P(Domains, KeepListsApartFromValues) {
  const Domain domain(grid, "shop");
  const Values values{"a", -1, "a", 2.5, nullptr, Blob{std::string(1, '\0')}};
  for (const Value& value : values) domain.add_to_list("list", value);
  EXPECT_EQ(domain.list("list"), values);
  EXPECT_ERROR(invalid_tuple, "UTF-8", domain.add_to_list("list", "\xff"));
  EXPECT_ERROR(invalid_argument, "holds a list", domain.get("list"));
  EXPECT_TRUE(domain.remove_from_list("list", "a"));
  EXPECT_EQ(domain.list("list"), Values(values.begin() + 1, values.end()));
  for (const Value& value : values) domain.remove_from_list("list", value);
  EXPECT_FALSE(domain.remove_from_list("list", "a"));
  EXPECT_EQ(domain.keys(), Lines());
  domain.set("value", 1);
  EXPECT_ERROR(invalid_argument, "holds a value", domain.add_to_list("value", 2));
}

TEST_P(Domains, TellOfChanges) {
  const Domain domain(grid, "shop");
  domain.set("key", 1);
  const Mailbox<std::string> changes;
  const auto note = [=](const DomainChange& change) {
    changes(fmt::format("{} {} {} {}", to_string(change.kind), change.key, change.value,
                        to_json(change.list)));
  };
  const Listener listener = domain.watch(note, "key");
  EXPECT_EQ(changes.next(), "initial key 1 []");
  EXPECT_EQ(changes.next(), "synced  null []");
  Domain(grid, "other").set("key", 2);
  domain.set("other", 3);
  domain.remove("key");
  domain.add_to_list("key", 4);
  EXPECT_EQ(changes.next(), "take key 1 []");
  EXPECT_EQ(changes.next(), "put key null [4]");
}

TEST_P(Domains, BindEveryWriterByTheirOwnRules) {
  const Domain writer(grid, "log");
  Domain(grid, "log").set_rules({.max_list_length = 2});
  for (const Id line : from_to(1, 3)) writer.add_to_list("lines", line);
  EXPECT_EQ(writer.list("lines"), Values({2, 3}));
  Domain(grid, "log").set_rules({.max_age = moment});
  Domain(grid, "other").set("kept", 1);
  writer.set("old", 1);
  writer.add_to_list("lines", 4);
  EXPECT_TRUE(eventually([&] { return Domain::names(grid) == Lines{"other"}; }));
  EXPECT_ERROR(invalid_argument, "above 0", writer.set_rules({.max_list_length = 0}));
  writer.set_rules({});
  EXPECT_EQ(writer.rules(), DomainRules());
}

const Role list_changer([](const Grid& grid, const std::string& number) {
  const Domain domain(grid);
  for (int turn = 0; turn < 15; ++turn) {
    domain.add_to_list("list", number);
    domain.add_to_list("list", std::stoi(number) * 15 + turn);
    if (!domain.remove_from_list("list", number)) throw std::runtime_error("an addition was lost");
  }
});

const Role endless_list_changer([](const Grid& grid, const std::string&) {
  const Domain domain(grid);
  for (int turn = 0;; ++turn) {
    domain.add_to_list("list", -1);
    if (turn == 5) say_ready();
  }
});

TEST_P(DomainProcesses, ChangeOneListAtomicallyThoughOneIsKilledAtIt) {
  Child victim(*deployment, endless_list_changer);
  victim.await_ready();
  victim.kill();
  in_processes(*deployment, list_changer, 3);
  Ids kept;
  for (const Value& value : Domain(grid).list("list")) kept.push_back(value.as<Id>());
  EXPECT_GT(std::erase(kept, -1), 5);
  EXPECT_EQ(sorted(kept), from_to(0, 44));
}

Lines addresses_of(const std::vector<Instance>& instances) {
  Lines addresses;
  for (const Instance& instance : instances) addresses.push_back(instance.address);
  std::ranges::sort(addresses);
  return addresses;
}

struct Watcher {
  explicit Watcher(const Grid& grid)
      : watch(grid, "search", [this](const auto& instances) { news(addresses_of(instances)); }) {}

  Mailbox<Lines> news;
  NameWatch watch;
};

TEST_P(Names, WatchersAreToldOfEachInstanceThatComesOrGoes) {
  const Watcher watcher(grid);
  EXPECT_EQ(watcher.news.next(), Lines());
  const Registration elsewhere(grid, "mail", "m");
  const Registration a(grid, "search", "a");
  EXPECT_EQ(watcher.news.next(), Lines{"a"});
  {
    const Registration b(grid, "search", "b");
    EXPECT_EQ(watcher.news.next(), Lines({"a", "b"}));
  }
  EXPECT_EQ(look_up(grid, "search"), std::vector{a.instance()});
  EXPECT_EQ(watcher.news.next(), Lines{"a"});
}

TEST_P(Names, AReferenceStaysWithAnInstanceUntilItFails) {
  const NameReference search(grid, "search");
  EXPECT_FALSE(search.resolve(moment));
  const Registration a(grid, "search", "a");
  EXPECT_EQ(search.resolve(), a.instance());
  const Registration b(grid, "search", "b");
  const NameReference later(grid, "search");
  const Instance first = later.resolve(no_wait).value();
  EXPECT_EQ(later.resolve(), first);
  later.report_failure(first);
  const Instance second = later.resolve().value();
  EXPECT_NE(second, first);
  later.report_failure(second);
  EXPECT_TRUE(later.resolve(no_wait));
}

TEST_P(Names, EndWithTheirGrid) {
  Grid other = deployment->connect();
  const Registration registration(other, "search", "a");
  const NameReference nobody(other, "nobody");
  Background waiter([&] { EXPECT_ERROR(closed, "", nobody.resolve()); });
  other.close();
  waiter.join();
  EXPECT_TRUE(eventually([&] { return look_up(grid, "search").empty(); }));
}

const Role service(
    [](const Grid& grid, const std::string& address) {
      const Registration registration(grid, "search", address);
      hold_until_killed();
    },
    short_session);

TEST_P(NamedProcesses, AKilledInstanceVanishesAndAReferenceFindsAnother) {
  const NameReference search(grid, "search");
  Child first(*deployment, service, "first");
  EXPECT_EQ(search.resolve(patience).value().address, "first");
  const Child second(*deployment, service, "second");
  second.await_ready();
  const Watcher watcher(grid);
  EXPECT_EQ(watcher.news.next(), Lines({"first", "second"}));
  first.kill();
  EXPECT_EQ(watcher.news.next(), Lines{"second"});
  EXPECT_TRUE(eventually([&] { return search.resolve().value().address == "second"; }));
}

TEST_P(NamesUnderFaults, AnInstanceRegistersAgainAfterALostSession) {
  RelayedClient client(deployment->address(), short_session);
  const Registration registration(client.grid, "search", "a");
  const Watcher watcher(grid);
  EXPECT_EQ(watcher.news.next(), Lines{"a"});
  client.relay.cut();
  EXPECT_EQ(watcher.news.next(), Lines());
  client.relay.heal();
  EXPECT_EQ(watcher.news.next(), Lines{"a"});
  EXPECT_EQ(look_up(grid, "search"), std::vector{registration.instance()});
}

TEST_P(NamesUnderFaults, InstancesAndWatchersGoOnInANewGrid) {
  const std::unique_ptr<Deployment> successor = deploy(GetParam().kind);
  const Grid there = successor->connect();
  const Registration newcomer(there, "search", "b");
  RelayedClient client(deployment->address());
  const Registration registration(client.grid, "search", "a");
  const Watcher watcher(client.grid);
  EXPECT_EQ(watcher.news.next(), Lines{"a"});
  client.relay.cut();
  client.relay.heal(successor->address());
  while (watcher.news.next() != Lines({"a", "b"})) continue;
  EXPECT_EQ(addresses_of(look_up(there, "search")), Lines({"a", "b"}));
}

}  // namespace
}  // namespace tuplegrid::test
