// The requests of a node's clients.

#include "engine/definition_codec.h"
#include "net/cluster/node/node.h"
#include "net/shard/rights.h"

namespace tuplegrid::net {
namespace {

bool names_a_space(Verb verb) {
  return verb == Verb::commit || (verb >= Verb::operate && verb < Verb::fetch);
}

bool is_for_the_agent(Verb verb) {
  return verb >= Verb::create && verb < Verb::commit && verb != Verb::backup;
}

}  // namespace

void Node::on_request(engine::SessionId session, Line& line, const Request& request) {
  if (request.verb == Verb::peer && line.login() == nullptr) return receive(request.body);
  if (!has_stopped_) return reception_.receive(session, line, request);
  line.deliver(Reply::of({ErrorCode::unavailable, "it has stopped"}));
}

bool Node::must_wait(engine::SessionId session, const Request& request,
                     std::uint64_t arrival) const {
  if (request.epoch > context_.table->epoch || leadership_.waits_within(request.epoch)) return true;
  if (!names_a_space(request.verb) && request.verb != Verb::next) return false;
  if (!pauses_.empty() && !pauses_.contains(session)) return true;
  if (request.grid != context_.topology->grid) return false;
  // Its sender may have seen such a transaction's other half on another shard already.
  if ((request.verb == Verb::count || request.verb == Verb::query) &&
      intents_.is_open_on(request.space, arrival))
    return true;
  const engine::SpaceStore* const space = context_.store().find(request.space);
  return space != nullptr ? request.definition > space->schema().version()
                          : request.space > context_.topology->catalog->last_id();
}

void Node::serve(const Sender& sender, const Request& request) {
  try {
    dispatch(sender, request);
  } catch (const Error& error) {
    context_.shard->reply(sender, request, Reply::of(error), true);
  }
}

void Node::dispatch(const Sender& sender, const Request& request) {
  Shard& shard = *context_.shard;
  const engine::Origin origin{sender.session, request.number};
  // Only now is the request's space sure to be known here.
  if (sender.login != nullptr) {
    require_rights(*sender.login, request, [&](engine::SpaceId id) {
      const engine::SpaceStore* const own = context_.store().find(id);
      return own != nullptr ? &own->schema() : context_.topology->catalog->find(id).get();
    });
  }
  context_.has_had_listeners |= request.verb == Verb::listen;
  if (is_for_the_agent(request.verb)) return context_.host.administer(sender.session, request);
  if (request.verb != Verb::operate && !request.partitions.empty()) {
    bool is_served = true;
    engine::for_each_partition(request.partition_set(), [&](engine::PartitionId one) {
      is_served &= serves(one, request.epoch);
    });
    const Error moved = partitions_moved();
    if (!is_served)
      return sender.sink->deliver({.number = request.number,
                                   .error = moved.code(),
                                   .count = request.epoch,
                                   .body = moved.what()});
  }
  engine::Buffer body;
  if (request.verb == Verb::commit) {
    shard.require_current(sender, request);
    return commits_.begin(origin, request.body);
  }
  if (request.verb == Verb::pause) return pause(origin, request.count != 0);
  if (request.verb == Verb::recall) {
    shard.sessions().hear(sender.session);
    const engine::PartitionSet partitions = request.partition_set();
    for (const Results::Result& result : context_.results.of({sender.session, request.count})) {
      if (!partitions[result.partition]) continue;
      shard.reply(sender, request, {.last = false, .body = result.outcome}, true);
    }
  } else if (request.verb == Verb::backup) {
    if (!pauses_.contains(sender.session) || !commits_.is_idle()) throw partitions_moved();
    body = Shard::describe_backup([&](engine::Buffer& outline) {
      return shard.start_backup(sender.session, request.partition_set(), outline);
    });
  } else if (request.verb == Verb::list && request.partitions.empty()) {
    for (const auto& [name, schema] : context_.topology->catalog->spaces()) {
      if (may_see(sender.login, name)) SpaceCount{encode_schema(*schema)}.append_to(body);
    }
    return reception_.answer_at_once(origin, {.body = body.view()});
  } else {
    return shard.handle(sender, request);
  }
  shard.reply(sender, request, {.count = context_.topology->grid, .body = body.view()}, true);
}

void Node::answer(engine::Origin origin, const Answer& answer) {
  reception_.answer_at_once(origin, answer.error ? Reply::of(*answer.error)
                                                 : Reply{.count = answer.count,
                                                         .body = answer.body.view(),
                                                         .definition = answer.definition});
}

void Node::pause(engine::Origin origin, bool is_wanted) {
  if (is_wanted) return pauses_[origin.session] = {origin.request}, answer_pauses();
  pauses_.erase(origin.session);
  reception_.answer_at_once(origin, {});
  context_.shard->scheduler().soon(shifting_);
}

void Node::answer_pauses() {
  const Error busy(ErrorCode::unavailable,
                   "a transaction can't be finished, so there is no instant to back up");
  constexpr unsigned most_ticks = 100;
  for (auto& [session, pause] : pauses_) {
    if (pause.request == 0 || (!commits_.is_idle() && pause.ticks < most_ticks)) continue;
    reception_.answer({session, std::exchange(pause.request, 0)},
                      commits_.is_idle() ? Reply() : Reply::of(busy));
  }
}

}  // namespace tuplegrid::net
