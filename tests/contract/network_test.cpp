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

CONTRACT_SUITE_ON(BrokenFrames, served_deployments());

/// Sends one of most kinds of request, and waits for nothing but replies.
void exercise(const std::string& address, const std::string& name) {
  const Grid client = Grid::connect(address, {.session_timeout = 200ms, .log = ignore_message});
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
  for (int round = 0; round < 100; ++round) {
    std::int64_t ahead = random.between(0, traffic - 1);
    const auto flipped = static_cast<char>(random.one_in(3) ? 0xff : 1 << random.between(0, 7));
    Relay relay(deployment->address(), [&](std::string& bytes) {
      if (ahead >= 0 && ahead < std::ssize(bytes)) bytes[ahead] ^= flipped;
      ahead -= std::ssize(bytes);
    });
    Background client([&] { exercise(relay.address(), fmt::format("round {}", round)); });
    // A longer frame or a longer timeout leaves both ends waiting.
    if (client.is_waiting(10 * moment)) relay.cut(), relay.heal();
    if (client.is_waiting(20 * moment)) relay.cut();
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
