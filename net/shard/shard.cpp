#include "net/shard/shard.h"

#include "engine/change_codec.h"
#include "engine/plan.h"
#include "net/shard/browser_handle.h"
#include "net/shard/scan_handles.h"

namespace tuplegrid::net {
namespace {

// A session's silence is counted in these parts of its timeout rather than by the clock, so that
// a pause of this process doesn't end every session.
constexpr unsigned silence_checks = 8;

Error session_lost() {
  return {ErrorCode::session_lost,
          "the session has ended, since the grid heard nothing of it for too long"};
}

template <class Test>
std::vector<Handle*> handles_where(const Handles& handles, Test test) {
  std::vector<Handle*> found;
  for (const auto& [id, handle] : handles) {
    if (test(*handle)) found.push_back(handle.get());
  }
  return found;
}

}  // namespace

struct Shard::Space {
  Space(Ledger& ledger, Scheduler& scheduler, engine::SpaceId id, Ticket defined)
      : served(ledger, scheduler, id, defined) {}

  ServedSpace served;
  KeyRequests key_requests{served};
  ReadyQueues ready_queues{served};
};

struct Shard::Session {
  explicit Session(std::function<void()> check) : silence_check(std::move(check)) {}

  Handles handles;
  Duration timeout{};
  unsigned silent_checks = 0;
  Job silence_check;
};

Shard::Shard(std::unique_ptr<engine::Store> store, const ShardOptions& options, const Clock& clock,
             std::unique_ptr<Committer> committer)
    : scheduler_(clock),
      ledger_(std::move(store), std::move(committer)),
      listener_budget_(scheduler_, options.listener_budget_bytes) {
  for (const auto& [id, data] : ledger_.store().spaces()) {
    spaces_[id] = std::make_unique<Space>(ledger_, scheduler_, id, 0);
  }
}

Shard::~Shard() = default;

void Shard::handle(const Sender& sender, const Request& request) {
  try {
    dispatch(sender, request);
  } catch (const Error& error) {
    reply(sender, request, Reply::of(error));
  }
}

void Shard::reply(const Sender& sender, const Request& request, Reply reply) {
  reply.number = request.number;
  Ticket needed = ledger_.definitions_ticket();
  if (request.verb == Verb::heartbeat || request.verb == Verb::open_session) needed = 0;
  // The end of a session must also come after every other reply to it.
  if (request.verb == Verb::list || request.verb == Verb::end_session ||
      request.verb == Verb::shut_down) {
    needed = ledger_.last_ticket();
  }
  if (sender.sink != nullptr) ledger_.gate().send(needed, *sender.sink, reply);
}

void Shard::dispatch(const Sender& sender, const Request& request) {
  if (request.verb == Verb::open_session) open_session(sender.session, request.timeout);
  const auto session = sessions_.find(sender.session);
  if (session == sessions_.end()) throw session_lost();
  session->second->silent_checks = 0;

  if (request.verb >= Verb::operate && request.verb <= Verb::close) {
    const auto space = spaces_.find(request.space);
    if (space == spaces_.end()) throw Error(ErrorCode::no_such_space, "the space was dropped");
    return dispatch(*space->second, *session->second, sender, request);
  }
  if (request.verb == Verb::list) return list_spaces(sender, request);
  if (request.verb == Verb::end_session) {
    end_session(sender.session, grid_closed());
  } else if (request.verb != Verb::open_session && request.verb != Verb::heartbeat) {
    throw Error(ErrorCode::protocol, "a request is of an unknown kind");
  }
  reply(sender, request, {});
}

void Shard::dispatch(Space& space, Session& session, const Sender& sender, const Request& request) {
  Caller caller{sender.sink, {sender.session, request.number}, request.definition};
  ServedSpace& served = space.served;
  if (request.verb == Verb::operate) return space.key_requests.run(caller, request, sender.trusted);
  if (request.verb == Verb::explain) {
    const auto predicate = served.data().compile(Selection::decode(request.body).filter);
    return served.reply(caller, {.body = explain(served.data(), *predicate)});
  }

  auto handle = session.handles.find(request.handle);
  if (request.verb < Verb::fetch) {
    if (handle != session.handles.end())
      throw Error(ErrorCode::protocol, "a handle is opened twice");
    handle = session.handles.emplace(request.handle, open_handle(space, session, request)).first;
  } else if (handle == session.handles.end() || &handle->second->space() != &served) {
    // It was closed, perhaps by another thread while this request was on its way.
    if (request.verb == Verb::fetch) throw Error(ErrorCode::closed, "the cursor has ended");
    return served.reply(caller, {});
  }
  if (request.verb != Verb::close) return handle->second->on_request(caller, request);
  handle->second->end({});
  served.reply(caller, {});
}

std::unique_ptr<Handle> Shard::open_handle(Space& space, Session& session, const Request& request) {
  const Handle::Place place{space.served, session.handles, request.handle};
  const Selection selection = Selection::decode(request.body);
  if (request.verb == Verb::listen) {
    return std::make_unique<ListenerHandle>(place, selection, listener_budget_);
  }
  if (request.verb != Verb::open_browser) return open_scan(place, request.verb, selection);
  return std::make_unique<BrowserHandle>(place, selection, space.ready_queues);
}

void Shard::list_spaces(const Sender& sender, const Request& request) {
  engine::Buffer body;
  for (const auto& [id, space] : spaces_) {
    const ServedSpace& served = space->served;
    SpaceCount{served.encoded_definition(), served.table().size(), served.data().locked_entries()}
        .append_to(body);
    if (body.size() < ServedSpace::long_reply_bytes) continue;
    reply(sender, request, {.last = false, .body = body.view()});
    body.clear();
  }
  reply(sender, request, {.body = body.view()});
}

// Each shard records a definition for itself, in the first partition that it leads.
Ticket Shard::write_definition(const engine::Effect& effect) {
  engine::PartitionId partition = 0;
  while (!ledger_.store().leads(partition)) ++partition;
  return ledger_.write(partition, {}, {&effect, 1}, true).ticket;
}

void Shard::define(const std::shared_ptr<const engine::Schema>& schema) {
  const engine::SpaceId id = schema->id();
  const Ticket ticket =
      write_definition({.kind = engine::EffectKind::define, .space = id, .schema = &schema});
  if (std::unique_ptr<Space>& space = spaces_[id]) {
    space->served.redefined(ticket);
  } else {
    space = std::make_unique<Space>(ledger_, scheduler_, id, ticket);
  }
}

void Shard::drop(engine::SpaceId id) {
  Space& space = *spaces_.at(id);
  const Error dropped(ErrorCode::no_such_space,
                      "the space " + space.served.schema().name() + " was dropped");
  // The space's readers must end before its data does, yet hear of it only after the commit.
  space.served.hold_replies_until(ledger_.next_ticket());
  space.key_requests.abort([](const Caller&) { return true; }, &dropped);
  for (Handle* handle : handles_on(space)) handle->end(Reply::of(dropped));
  if (checkpoint_) checkpoint_->dropping(id);
  spaces_.erase(id);
  write_definition({.kind = engine::EffectKind::drop, .space = id});
}

std::vector<Handle*> Shard::handles_on(const Space& space) const {
  std::vector<Handle*> found;
  const auto on_space = [&](const Handle& handle) { return &handle.space() == &space.served; };
  for (const auto& [id, session] : sessions_) {
    std::ranges::copy(handles_where(session->handles, on_space), std::back_inserter(found));
  }
  return found;
}

std::vector<engine::SpaceId> Shard::start_backup(engine::SessionId session,
                                                 engine::Buffer& outline) {
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) throw session_lost();
  Handles& handles = found->second->handles;
  if (!handles.empty()) throw Error(ErrorCode::protocol, "a backup needs a session of its own");
  append_outline(outline, ledger_.store());
  std::vector<engine::SpaceId> ids;
  for (const auto& [id, space] : spaces_) {
    if (space->served.schema().definition().options.is_volatile) continue;
    handles[id] = open_backup({space->served, handles, id});
    ids.push_back(id);
  }
  return ids;
}

void Shard::committed(Ticket ticket) {
  ledger_.committed(ticket);
  if (checkpoint_) checkpoint_->committed();
}

void Shard::commit_failed(const Error& why) {
  checkpoint_.reset();
  ledger_.gate().fail(why);
  const Error unknown = outcome_unknown(why);
  for (const auto& [id, space] : spaces_) {
    if (!space->served.has_uncommitted()) continue;
    space->served.rolled_back();
    space->key_requests.abort([](const Caller&) { return true; }, &unknown);
    for (Handle* handle : handles_on(*space)) handle->roll_back(why);
  }
  ledger_.roll_back();
}

std::uint64_t Shard::durable_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [id, space] : spaces_) {
    const ServedSpace& served = space->served;
    bytes += served.encoded_definition().size();
    if (!served.schema().definition().options.is_volatile) bytes += served.table().entry_bytes();
  }
  return bytes;
}

void Shard::forget(engine::SessionId session, const ReplySink& sink) {
  ledger_.gate().forget(sink);
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) return;
  const auto owes_sink = [&](const Handle& handle) { return handle.owes(sink); };
  for (Handle* handle : handles_where(found->second->handles, owes_sink)) handle->forget();
  for (const auto& [id, space] : spaces_) {
    space->key_requests.abort([&](const Caller& caller) { return caller.sink == &sink; }, nullptr);
  }
}

void Shard::open_session(engine::SessionId id, Duration timeout) {
  std::unique_ptr<Session>& session = sessions_[id];
  if (!session) session = std::make_unique<Session>([this, id] { check_silence(id); });
  session->timeout = timeout;
  if (timeout != forever) scheduler_.after(session->silence_check, timeout / silence_checks);
}

void Shard::check_silence(engine::SessionId id) {
  Session& session = *sessions_.at(id);
  if (++session.silent_checks > silence_checks) return end_session(id, session_lost());
  scheduler_.after(session.silence_check, session.timeout / silence_checks);
}

void Shard::end_session(engine::SessionId id, const Error& why) {
  Handles& handles = sessions_.at(id)->handles;
  while (!handles.empty()) handles.rbegin()->second->end(Reply::of(why));
  sessions_.erase(id);
  for (const auto& [space_id, space] : spaces_) {
    space->key_requests.abort([&](const Caller& caller) { return caller.origin.session == id; },
                              &why);
    space->key_requests.release_locks(id);
  }
}

}  // namespace tuplegrid::net
