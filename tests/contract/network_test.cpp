#include "tests/contract/contract.h"
#include "tests/contract/model.h"
#include "tests/contract/relay.h"

namespace tuplegrid::test {
namespace {

TEST(Addresses, WithNoServerAreUnavailable) {
  const Socket vacant = Socket::on_free_port();
  EXPECT_ERROR(unavailable, vacant.address(), Grid::connect(vacant.address()));
}

TEST(Addresses, ThatNeverAnswerAreUnavailable) {
  const Watchdog watchdog;
  const Socket mute = Socket::on_free_port();
  mute.listen();
  EXPECT_ERROR(unavailable, mute.address(),
               Grid::connect(mute.address(), {.session_timeout = 100ms}));
}

TEST(Addresses, AreTriedInTurn) {
  const Socket vacant = Socket::on_free_port();
  const Server server({.listen = "127.0.0.1:0"});
  server.grid().create("items", item_fields).put(Item{1});
  const Grid grid = Grid::connect(vacant.address() + "," + server.address());
  EXPECT_EQ(matching(grid.space("items")), Ids{1});
}

TEST(Addresses, AndOptionsThatMakeNoSenseAreRefused) {
  const Socket vacant = Socket::on_free_port();
  EXPECT_ERROR(invalid_argument, "", Grid::connect(vacant.address() + "x"));
  EXPECT_ERROR(invalid_argument, "",
               Grid::connect(fmt::format("127.0.0.1:{}", vacant.port() + 65'536)));
  EXPECT_ERROR(invalid_argument, "", Grid::connect(vacant.address(), {.session_timeout = 1ms}));
  EXPECT_ERROR(invalid_argument, "", Grid::in_memory({.threads = 0}));
  EXPECT_ERROR(invalid_argument, "", Grid::in_memory({.threads = 257}));
}

TEST(Addresses, BeyondLoopbackAreRefusedBeforeBinding) {
  // The port is taken, so an attempt to bind it would fail with other words and expose nothing.
  const Socket taken = Socket::on_free_port();
  taken.listen();
  EXPECT_ERROR(invalid_argument, "loopback",
               Server({.listen = fmt::format("0.0.0.0:{}", taken.port())}));
  EXPECT_ERROR(unavailable, "in use", Server({.listen = taken.address()}));
}

CONTRACT_SUITE_ON(LostClients, served_deployments());

TEST_P(LostClients, ThatWereWaitingAreGivenNothing) {
  Relay relay(deployment->address());
  const Grid doomed = Grid::connect(relay.address());
  const Space theirs = doomed.space("items");
  Browser browser = theirs.take_browser();
  std::deque<Background> waits;
  waits.emplace_back([&] { browser.next(patience); });
  waits.emplace_back([&] { theirs.take(1, patience); });
  waits.emplace_back([&] { theirs.take_any({}, patience); });
  theirs.batch().take(2, patience).run([](const Results&) {});
  ASSERT_TRUE(waits.back().is_waiting(5 * moment));

  relay.cut();
  ASSERT_TRUE(eventually([&] { return relay.open_at_server() == 0; }));
  fill(items, 1, 5);
  Browser successor = items.take_browser();
  EXPECT_TRUE(oldest_first(drain(successor), from_to(1, 5)));
  for (Background& wait : waits) EXPECT_THROW(wait.join(), Error);
}

TEST_P(LostClients, LoseTheirLocksWhetherKilledOrSilent) {
  for (const auto fault : {&Relay::cut, &Relay::go_silent}) {
    items.put(Item{1});
    Relay relay(deployment->address());
    const Grid doomed = Grid::connect(relay.address(), {.session_timeout = 400ms});
    Lock lost = doomed.space("items").lock_browser().next(patience).value();
    (relay.*fault)();

    Lock lock = items.lock_browser().next(patience).value();
    EXPECT_EQ(lock.entry()->deliveries(), 2U);
    EXPECT_GT(lock.token(), lost.token());
    EXPECT_THROW(lost.complete(), Error);
    lock.complete();
  }
}

TEST_P(LostClients, AreNotThoseThatAreMerelyIdle) {
  constexpr Duration session_timeout = 500ms;
  const Grid idle = deployment->connect({.session_timeout = session_timeout});
  Lock lock = idle.space("items").lock(1).value();
  Background waiter([&] { EXPECT_EQ(id_of(idle.space("items").take(2, patience)), 2); });
  EXPECT_FALSE(items.lock(1, {.timeout = session_timeout * 3 / 2}));
  items.put(Item{2});
  waiter.join();
  EXPECT_NO_THROW(lock.release());
}

CONTRACT_SUITE_ON(LostServers, served_deployments());

testing::AssertionResult is_loss(const std::function<void()>& call) {
  try {
    call();
    return testing::AssertionFailure() << "there was no error";
  } catch (const Error& error) {
    const std::set losses{ErrorCode::unavailable, ErrorCode::outcome_unknown,
                          ErrorCode::session_lost};
    return testing::AssertionResult(losses.contains(error.code())) << error.what();
  }
}

void expect_errors_after(const Grid& client, const std::function<void()>& fault) {
  const Space space = client.space("items");
  Browser browser = space.take_browser();
  EventBrowser events = space.event_browser();
  EXPECT_EQ(next_events(events, 1), Lines{"synced"});
  const Mailbox<Error> errors;
  const Listener listener = space.listen({}, [](const Event&) {}, {.on_error = errors});
  const Mailbox<Results> parked;
  space.batch().take(1, forever).run(parked);
  std::deque<Background> waits;
  waits.emplace_back([&] { space.take(1, forever); });
  waits.emplace_back([&] { browser.next(); });
  waits.emplace_back([&] { events.next(); });
  ASSERT_TRUE(waits.back().is_waiting());

  fault();
  for (Background& wait : waits) EXPECT_TRUE(is_loss([&] { wait.join(); }));
  EXPECT_TRUE(is_loss([&] { throw errors.next(); }));
  EXPECT_TRUE(is_loss([&] { throw Error(parked.next().at(0).error.value()); }));
  EXPECT_TRUE(is_loss([&] { space.put(Item{1}); }));
}

TEST_P(LostServers, ThatStopEndWaitsAndListenersWithAnError) {
  expect_errors_after(grid, [&] { deployment.reset(); });
}

TEST_P(LostServers, ThatGoSilentDoSoAfterTheSessionTimeout) {
  Relay relay(deployment->address());
  expect_errors_after(Grid::connect(relay.address(), {.session_timeout = 400ms}),
                      [&] { relay.go_silent(); });
}

CONTRACT_SUITE_ON(BrokenFrames, served_deployments());

/// Sends one of most kinds of request, and waits for nothing but replies.
void exercise(const std::string& address, const std::string& name) {
  const Grid client = Grid::connect(address, {.log = [](std::string_view) {}});
  const Space space = client.create(name, item_fields, {.indexes = {{{"size", "colour"}}}});
  EventBrowser events = space.event_browser({"size > ? OR colour LIKE 'r%'", 0});
  const Version version = space.put(Item{1, 1, "red", 0.5});
  space.batch().put(Item{2, 2, "blue"}).put_if_absent(Item{3, 3}).put(Item{4, 4}).get(2).run();
  space.compare_and_put(version, Item{1, 5});
  space.update(2, {.set = {{"colour", "écru"}}, .add = {{"size", 1}}});
  space.compare_and_take(Item{4, 4});
  client.alter(name, {.add_fields = "due DATE", .add_indexes = {{{"due"}, IndexKind::hash}}});
  space.query({"colour <> ?", "x"}, {.order_by = "weight DESC", .limit = 2}).to_vector();
  if (auto lock = space.lock_browser("size > 1").next(no_wait)) lock->release(lock->tuple());
  space.take_browser({}, {.order_by = "size"}).next_batch(2, no_wait);
  space.clear("size IN (1, 3, 5)");
  events.next_batch(10, no_wait);
  client.drop(name);
}

void await_close(const Socket& socket) {
  while (!socket.receive().empty()) continue;
}

void expect_service(Deployment& deployment) {
  const Grid session = deployment.connect();
  const Space space = session.create("afterwards", item_fields);
  fill(space, 1, 30);
  EXPECT_EQ(matching(space), from_to(1, 30));
}

TEST_P(BrokenFrames, OfGarbageEndTheirOwnConnectionAlone) {
  Random random;
  Lines garbage = {"GET / HTTP/1.1\r\n\r\n", std::string(64, '\0')};
  while (garbage.size() < 60) {
    std::string& bytes = garbage.emplace_back(random.between(1, 250), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.between(0, 255));
    // Half get past the first check, with a length that is right.
    if (random.one_in(2)) bytes = std::string{static_cast<char>(bytes.size()), 0, 0, 0} + bytes;
  }
  for (const std::string& bytes : garbage) {
    const Socket socket = Socket::connected_to(deployment->address());
    socket.send(bytes);
    socket.stop_sending();
    await_close(socket);
  }
  EXPECT_EQ(items.count(), 0U);
  expect_service(*deployment);
}

TEST_P(BrokenFrames, WithAHugeLengthAreRefusedWithoutWaitingForTheRest) {
  const Socket socket = Socket::connected_to(deployment->address());
  socket.send(std::string(64, '\xff'));
  Background reader([&] { await_close(socket); });
  EXPECT_FALSE(reader.is_waiting(5s));
  socket.shut();
  expect_service(*deployment);
}

TEST_P(BrokenFrames, ThatAreCutShortHoldUpNobody) {
  std::string greeting;
  {
    const Relay relay(deployment->address(), [&](const std::string& bytes) {
      if (greeting.empty()) greeting = bytes;
    });
    Grid::connect(relay.address()).spaces();
  }
  std::vector<Socket> stalled;
  for (std::size_t size = 0; size < std::min<std::size_t>(greeting.size(), 100); ++size) {
    stalled.push_back(Socket::connected_to(deployment->address()));
    stalled.back().send(greeting.substr(0, size));
  }
  ASSERT_FALSE(stalled.empty());
  expect_service(*deployment);
  for (const Socket& socket : stalled) socket.stop_sending();
  for (const Socket& socket : stalled) await_close(socket);
  expect_service(*deployment);
}

TEST_P(BrokenFrames, MadeFromRealTrafficNeverStopTheServer) {
  std::int64_t traffic = 0;
  exercise(
      Relay(deployment->address(), [&](const std::string& bytes) { traffic += std::ssize(bytes); })
          .address(),
      "clean");
  Random random;
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::int64_t ahead = random.between(0, traffic - 1);
    const auto flipped = static_cast<char>(random.one_in(3) ? 0xff : 1 << random.between(0, 7));
    Relay relay(deployment->address(), [&](std::string& bytes) {
      if (ahead >= 0 && ahead < std::ssize(bytes)) bytes[ahead] ^= flipped;
      ahead -= std::ssize(bytes);
    });
    Background client([&] { exercise(relay.address(), fmt::format("round {}", round)); });
    // A longer frame or a longer timeout leaves both ends waiting.
    if (client.is_waiting(10 * moment)) relay.cut();
    try {
      client.join();
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  expect_service(*deployment);
}

}  // namespace
}  // namespace tuplegrid::test
