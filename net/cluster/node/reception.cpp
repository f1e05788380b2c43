#include "net/cluster/node/reception.h"

#include "net/shard/space/operation_check.h"

namespace tuplegrid::net {
namespace {

// Longer than a backup may hold others back.
constexpr std::chrono::seconds longest_wait(7);
constexpr std::size_t most_waiting_bytes = std::size_t{256} << 20;

}  // namespace

void Reception::receive(engine::SessionId session, Line& line, const Request& request) {
  if (line.is_muted()) return;
  line.use(Line::Use::plain);
  const Sender sender{session, &line, &line, line.login()};
  try {
    if (request.verb == Verb::topology) {
      if (node_.topology->grid == 0)
        throw Error(ErrorCode::unavailable, "the member is still joining its cluster");
      const std::string body = node_.topology->encode(Topology::For::client);
      return line.deliver({.number = request.number, .count = node_.name.member, .body = body});
    }
    if (request.verb == Verb::open_session) return open(session, line, request);
    const auto visitor = visitors_.find(session);
    if (visitor == visitors_.end() || visitor->second.line != &line) throw session_lost();
    if (request.verb == Verb::heartbeat) return hear(session, line, request);
    node_.shard->sessions().hear(session);
    if (request.verb == Verb::end_session) {
      for (const Waiting& waiting : std::exchange(visitor->second.waiting, {}))
        sender.refuse(waiting.request, grid_closed());
    }
    if (visitor->second.waiting.empty() && !desk_.must_wait(session, request, desk_.moment()))
      return desk_.serve(sender, request);
    std::size_t& bytes = visitor->second.waiting_bytes;
    if (visitor->second.waiting.empty()) bytes = 0;
    if (bytes > most_waiting_bytes) {
      // A refusal of this one alone would let later writes overtake it.
      line.deliver({.error = ErrorCode::unavailable, .body = "too many requests wait for it"});
      return hang_up(session, visitor->second);
    }
    bytes += sizeof(Waiting) + request.body.size() + request.partitions.size();
    visitor->second.waiting.push_back({request, desk_.moment()});
    waiting_.insert(session);
  } catch (const Error& error) {
    sender.refuse(request, error);
  }
}

void Reception::open(engine::SessionId session, Line& line, const Request& request) {
  if (node_.results.has_ended(session)) throw session_lost();
  check_opening(session, request.timeout);
  if (sessions_.contains(&line)) throw Error(ErrorCode::protocol, "a session is opened twice");
  Visitor& visitor = visitors_[session];
  if (line.generation() < visitor.generation) return line.use(Line::Use::muted);
  hang_up(session, visitor);
  visitor.line = &line;
  visitor.generation = line.generation();
  sessions_[&line] = session;
  node_.shard->sessions().open(session, 0, request.timeout, line.login());
  hear(session, line, request);
}

void Reception::hear(engine::SessionId session, Line& line, const Request& request) {
  const Duration timeout = node_.shard->sessions().hear(session).timeout;
  std::vector<std::uint64_t> unanswered;
  for (engine::Reader reader(request.body); !reader.empty();)
    unanswered.push_back(reader.get<std::uint64_t>());
  node_.results.settle(session, request.count, unanswered);
  // A call must not hang for as long as etcd and a backup are both out of reach.
  const Duration stuck = stuck_ticks_ * node_tick;
  if (stuck > std::max<Duration>(timeout / 2, std::chrono::seconds(5)))
    throw Error(ErrorCode::unavailable,
                "it can't commit, since it waits for a backup, for etcd or for its disk");
  line.deliver({.number = request.number, .count = node_.topology->stamp()});
}

void Reception::hang_up(engine::SessionId session, Visitor& visitor) {
  Line* const line = std::exchange(visitor.line, nullptr);
  if (line == nullptr) return;
  line->use(Line::Use::muted);
  sessions_.erase(line);
  visitor.waiting.clear();
  visitor.waiting_ticks = 0;
  node_.shard->interrupt(session);
  node_.ledger().gate().forget(*line);
}

void Reception::on_closed(Line& line) {
  const auto found = sessions_.find(&line);
  if (found == sessions_.end()) return;
  const engine::SessionId session = found->second;
  hang_up(session, visitors_.at(session));
  if (!node_.shard->sessions().has(session)) visitors_.erase(session);
}

void Reception::on_session_end(engine::SessionId session) {
  const auto visitor = visitors_.find(session);
  if (visitor != visitors_.end() && visitor->second.line == nullptr) visitors_.erase(visitor);
}

void Reception::admit_waiting() {
  for (const engine::SessionId session : std::exchange(waiting_, {})) {
    const auto found = visitors_.find(session);
    if (found == visitors_.end()) continue;
    Visitor& visitor = found->second;
    for (; !visitor.waiting.empty(); visitor.waiting.pop_front()) {
      Waiting& next = visitor.waiting.front();
      next.request.body = next.body;
      next.request.partitions = next.partitions;
      const Sender sender{session, visitor.line, visitor.line, visitor.line->login()};
      if (!desk_.must_wait(session, next.request, next.arrival)) {
        desk_.serve(sender, next.request);
      } else if (visitor.waiting_ticks * node_tick < longest_wait) {
        break;
      } else {
        const Error why(ErrorCode::unavailable,
                        "the request depends on a change that a member can't read from etcd, or on "
                        "a transaction that can't be finished");
        sender.refuse(next.request, next.request.is_repeated ? outcome_unknown(why) : why);
      }
    }
    visitor.waiting.empty() ? void(visitor.waiting_ticks = 0) : void(waiting_.insert(session));
  }
}

void Reception::announce_table() {
  for (const auto& [session, visitor] : visitors_) {
    if (visitor.line != nullptr) visitor.line->deliver({.count = node_.topology->stamp()});
  }
}

void Reception::hang_up_on_all(std::string_view why) {
  for (auto& [session, visitor] : visitors_) {
    if (visitor.line != nullptr)
      visitor.line->deliver({.error = ErrorCode::unavailable, .body = why});
    hang_up(session, visitor);
  }
  std::erase_if(visitors_,
                [&](const auto& item) { return !node_.shard->sessions().has(item.first); });
}

Line* Reception::line_of(engine::SessionId session) const {
  const auto visitor = visitors_.find(session);
  return visitor != visitors_.end() ? visitor->second.line : nullptr;
}

void Reception::answer(engine::Origin origin, Reply reply) {
  reply.number = origin.request;
  if (Line* const line = line_of(origin.session))
    node_.ledger().send(node_.ledger().last_ticket(), *line, reply);
}

void Reception::answer_at_once(engine::Origin origin, Reply reply) {
  reply.number = origin.request;
  if (Line* const line = line_of(origin.session)) line->deliver(reply);
}

void Reception::tick(bool is_gate_stuck) {
  stuck_ticks_ = is_gate_stuck ? stuck_ticks_ + 1 : 0;
  for (const engine::SessionId session : waiting_) {
    if (const auto found = visitors_.find(session); found != visitors_.end())
      ++found->second.waiting_ticks;
  }
  if (!waiting_.empty()) node_.host.stir_agent();
  admit_waiting();
}

}  // namespace tuplegrid::net
