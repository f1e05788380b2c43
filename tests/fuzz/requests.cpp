// A connection's frames go to a stocked member, which decodes and executes them. All that it then
// commits can be recovered, and holds only valid rows. The first byte chooses the user's right, and
// one who may only read commits nothing.

#include <cassert>

#include "engine/value/conformance.h"
#include "net/member/link/embedded_link.h"
#include "net/protocol/bodies.h"
#include "tests/fuzz/errands.h"
#include "tests/fuzz/recovered.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/wire.h"

namespace tuplegrid::fuzz::requests {

constexpr engine::SessionId session = 2;

struct [[gnu::packed]] Head {
  net::Verb verb;
  std::uint8_t space;
  std::uint8_t handle;
  std::uint64_t count;
  std::int64_t timeout;

  net::Request message(std::uint64_t number, std::string_view body) const {
    return {verb, number, space, 0, handle, count, Duration(std::int64_t{timeout}), body};
  }
};

class JournalInMemory final : public net::Committer {
 public:
  JournalInMemory(net::ShardThread& thread, engine::Buffer& changes)
      : thread_(thread), changes_(changes) {}

  void submit(net::Commit& commit) override {
    changes_.append(commit.changes.view());
    thread_.loop().post([&thread = thread_, ticket = commit.ticket] {
      if (const auto shard = thread.enter()) shard->committed(ticket);
    });
  }

 private:
  net::ShardThread& thread_;
  engine::Buffer& changes_;
};

struct Wire final : net::ReplySink {
  void deliver(const net::Reply& reply) override { frames.add(reply); }
  net::FrameWriter frames;
};

void serve(Right right, std::string_view input, engine::Buffer& changes) {
  Wire wire;
  net::Line line(wire, 0, std::make_shared<net::Login>(User{"user", {{right, "*"}}}));
  const auto member = net::Member::start(
      {.options = {.max_memory_bytes = 64 << 20}, .make_committer = [&](net::ShardThread& thread) {
         return std::make_unique<JournalInMemory>(thread, changes);
       }});
  stock(open_embedded(member, {.poll = no_wait}));
  const std::size_t stocked_bytes = changes.size();
  const auto submit = [&](net::Request request) {
    if (request.verb == net::Verb::hello) net::Hello::decode(request.body);
    request.grid = member->data_id();
    member->submit(0, {session, nullptr, &line, line.login()}, request);
  };
  submit({.verb = net::Verb::open_session, .timeout = std::chrono::hours(1)});
  assert(member->shard(0).enter()->sessions().has(session));
  is_accepted([&] {
    receive<Head>(input, [&](net::FrameReader& frames) { frames.read_requests(submit); });
  });
  member->shard(0).loop().run([&] { member->shard(0).enter()->close(line); });
  assert(right != Right::read || changes.size() == stocked_bytes);
}

void run(std::string_view input) {
  if (input.empty()) return;
  engine::Buffer changes;
  serve(input[0] == 'r' ? Right::read : Right::admin, input.substr(1), changes);
  for_each_entry(*recovered({changes.view()}), [](const auto& space, const auto& stored) {
    check_row(space.schema(), stored.row());
  });
}

Inputs seeds() {
  Inputs inputs{'a' + loose(Head{}, net::Hello{.user = "user"}.encode().view())};
  for (const Errand errand : errands()) {
    net::FrameWriter frames;
    std::string messages;
    overhear(errand, {.on_request = [&](const net::Request& request) {
               frames.add(request);
               messages += loose(Head{request.verb, static_cast<std::uint8_t>(request.space),
                                      static_cast<std::uint8_t>(request.handle), request.count,
                                      request.timeout.count()},
                                 request.body);
             }});
    inputs.insert(inputs.end(),
                  {'a' + messages, 'r' + messages, 'a' + std::string(frames.unsent())});
  }
  return inputs;
}

const Target target("requests", run, seeds, "<=> items jobs failed cache DESC");

}  // namespace tuplegrid::fuzz::requests
