// A shard under a clock that the test moves by hand, for what can't be asserted of real time.

#include <gtest/gtest.h>

#include <array>

#include "net/protocol/link.h"
#include "net/shard/shard.h"

namespace tuplegrid::net {
namespace {

using namespace std::chrono_literals;

class ShardTiming : public testing::Test, Clock, ReplySink {
 protected:
  ShardTiming() {
    shard.define(
        std::make_shared<const engine::Schema>(Definition{"t", {{"id", Type::integer}}}, 1));
    ask({.verb = Verb::open_session, .timeout = forever});
  }

  Answer& ask(const Request& request, engine::SessionId session = 1) {
    answer.clear();
    shard.handle({session, this}, request);
    shard.settle();
    return answer;
  }

  void put(std::size_t count, const Terms& terms) {
    engine::Buffer body;
    for (std::size_t at = 0; at < max_operations_a_request && at < count; ++at) {
      const Operation put{.code = OperationCode::put,
                          .terms_at = reinterpret_cast<const char*>(&terms)};
      put.append_header(body, false);
      append_row(body, std::array<ValueView, 2>{nullptr, at});
    }
    ASSERT_FALSE(ask({.verb = Verb::operate, .space = 1, .body = body.view()}).error);
    if (count > max_operations_a_request) put(count - max_operations_a_request, terms);
  }

  SpaceCount counts() {
    engine::Reader reader(ask({.verb = Verb::list}).body.view());
    return SpaceCount::read(reader);
  }

  /// Gives how often the shard had to be woken on the way.
  int pass(Duration length) {
    const engine::Time end = time + length;
    int turns = 0;
    for (; shard.next_due() <= end; ++turns) {
      time = std::max(time, shard.next_due());
      shard.run_due();
      shard.settle();
    }
    time = end;
    return turns;
  }

  engine::Time time = 1000h;
  Answer answer;
  Shard shard{whole_store(), {}, *this, nullptr};

 private:
  static std::unique_ptr<engine::Store> whole_store() {
    return std::make_unique<engine::Store>(engine::PartitionSet().set());
  }
  engine::Time now() const override { return time; }
  void deliver(const Reply& reply) override { answer.add(reply); }
};

TEST_F(ShardTiming, SleepsUntilAnEntryExpiresAndThenRemovesItAtOnce) {
  put(1, {.life = 10s});
  EXPECT_EQ(pass(10s - 1ns), 0);
  EXPECT_EQ(counts().entries, 1U);
  pass(1ms);
  EXPECT_EQ(counts().entries, 0U);
  EXPECT_EQ(shard.next_due(), engine::never);
}

TEST_F(ShardTiming, EndsManyDelaysInManyTurns) {
  put(50'000, {.delay = 1h});
  EXPECT_EQ(pass(1h - 1ns), 0);
  EXPECT_EQ(counts().delayed, 50'000U);
  EXPECT_GT(pass(1ms), 2);
  EXPECT_EQ(counts().delayed, 0U);
}

TEST_F(ShardTiming, EndsASessionJustAfterItsTimeoutOfSilence) {
  ask({.verb = Verb::open_session, .timeout = 8s}, 2);
  for (int beat = 0; beat < 5; ++beat) {
    pass(8s - 1ms);
    ASSERT_FALSE(ask({.verb = Verb::heartbeat}, 2).error);
  }
  pass(9s);
  EXPECT_EQ(ask({.verb = Verb::heartbeat}, 2).error.value().code(), ErrorCode::session_lost);
}

}  // namespace
}  // namespace tuplegrid::net
