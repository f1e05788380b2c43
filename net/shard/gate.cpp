#include "net/shard/gate.h"

#include <algorithm>

namespace tuplegrid::net {

void Gate::hold(Ticket needed, ReplySink& sink, const Reply& reply) {
  if (!failure_) {
    held_[needed].push_back({&sink, reply, std::string(reply.body), std::string(reply.definition)});
  } else if (reply.last) {
    const Error unknown = outcome_unknown(*failure_);
    sink.deliver({.number = reply.number, .error = unknown.code(), .body = unknown.what()});
  }
}

void Gate::open_to(Ticket ticket) {
  committed_ = std::max(committed_, ticket);
  for (; !held_.empty() && held_.begin()->first <= ticket; held_.erase(held_.begin())) {
    for (Held& held : held_.begin()->second) {
      held.reply.body = held.body;
      held.reply.definition = held.definition;
      held.sink->deliver(held.reply);
    }
  }
}

void Gate::fail(const Error& why) {
  failure_ = why;
  for (const auto& [ticket, replies] : std::exchange(held_, {})) {
    for (const Held& held : replies) hold(ticket, *held.sink, held.reply);
  }
}

void Gate::forget(const ReplySink& sink) {
  for (auto& [ticket, replies] : held_) {
    std::erase_if(replies, [&](const Held& held) { return held.sink == &sink; });
  }
}

}  // namespace tuplegrid::net
