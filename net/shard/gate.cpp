#include "net/shard/gate.h"

namespace tuplegrid::net {

void Gate::hold(Ticket needed, ReplySink& sink, const Reply& reply) {
  held_[needed].push_back({&sink, reply, std::string(reply.body), std::string(reply.definition)});
}

void Gate::open_to(Ticket ticket) {
  committed_ = ticket;
  for (; !held_.empty() && held_.begin()->first <= ticket; held_.erase(held_.begin())) {
    for (Held& held : held_.begin()->second) {
      held.reply.body = held.body;
      held.reply.definition = held.definition;
      held.sink->deliver(held.reply);
    }
  }
}

void Gate::forget(const ReplySink& sink) {
  for (auto& [ticket, replies] : held_) {
    std::erase_if(replies, [&](const Held& held) { return held.sink == &sink; });
  }
}

}  // namespace tuplegrid::net
