// The first byte sends a real client on an errand, and the rest is all that its server says.

#include <map>

#include "tests/fuzz/errands.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/wire.h"

namespace tuplegrid::fuzz::replies {

struct [[gnu::packed]] Head {
  std::uint8_t request;
  std::uint8_t is_last;
  std::uint8_t is_definition;
  ErrorCode error;
  std::uint64_t count;

  net::Reply message(std::uint64_t /*number*/, std::string_view bytes) const {
    net::Reply reply{request, is_last != 0, error, count};
    (is_definition != 0 ? reply.definition : reply.body) = bytes;
    return reply;
  }
};

struct Kept {
  net::Reply reply;
  engine::Buffer body{reply.body};
  engine::Buffer definition{reply.definition};
};

void run(std::string_view input) {
  if (input.empty()) return;
  std::map<std::uint64_t, std::vector<Kept>> by_request;
  const auto keep = [&](const net::Reply& reply) { by_request[reply.number].push_back({reply}); };
  is_accepted([&] {
    receive<Head>(input.substr(1), [&](net::FrameReader& frames) { frames.read_replies(keep); });
  });
  const Grid grid = grid_before([&](const net::Request& request, const net::ReplyHandler& handle) {
    for (auto& [reply, body, definition] : by_request[request.number]) {
      reply.body = body.view();
      reply.definition = definition.view();
      handle(reply);
      if (reply.last) return;
    }
    handle(net::Reply::of(net::grid_closed()));
  });
  is_accepted([&] { errands()[static_cast<std::uint8_t>(input[0]) % errands().size()](grid); });
}

Inputs seeds() {
  Inputs inputs;
  char choice = 0;
  for (const Errand errand : errands()) {
    net::FrameWriter frames;
    std::string messages;
    overhear(errand, {.on_reply = [&](const net::Reply& reply) {
               frames.add(reply);
               const bool defines = !reply.definition.empty();
               messages += loose(Head{static_cast<std::uint8_t>(reply.number), reply.last, defines,
                                      reply.error, reply.count},
                                 defines ? reply.definition : reply.body);
             }});
    inputs.push_back(choice + messages);
    inputs.push_back(choice++ + std::string(frames.unsent()));
  }
  return inputs;
}

const Target target("replies", run, seeds, marker);

}  // namespace tuplegrid::fuzz::replies
