#include "net/shard/shard.h"

#include <fmt/format.h>

#include "engine/change_codec.h"
#include "net/shard/rights.h"
#include "net/shard/space/operation_check.h"
#include "net/shard/space/scan_handles.h"

namespace tuplegrid::net {
namespace {

bool is_about_a_space(Verb verb) { return verb >= Verb::operate && verb <= Verb::close; }
bool opens_a_handle(Verb verb) { return verb >= Verb::count && verb <= Verb::listen; }
bool anyone(const Caller& /*caller*/) { return true; }

}  // namespace

Shard::Shard(std::unique_ptr<engine::Store> store, const ShardOptions& options, const Clock& clock,
             std::unique_ptr<Committer> committer)
    : grid_(options.grid),
      max_tuple_bytes_(options.max_tuple_bytes),
      max_subscriptions_(options.max_subscriptions),
      scheduler_(clock),
      ledger_(std::move(store), std::move(committer)),
      memory_(options.memory, ledger_.store()),
      listener_budget_(scheduler_, options.listener_budget_bytes),
      sessions_(scheduler_, [this](engine::SessionId session, const Error& why) {
        if (replicator() != nullptr)
          replicator()->on_session_end(session, why.code() == ErrorCode::closed);
        for (const auto& [id, desk] : desks_) desk->end_session(session, why);
      }) {
  for (const auto& [id, data] : ledger_.store().spaces()) {
    if (id != engine::intents_space) add_desk(id, 0);
  }
  link_dead_letters("the grid restarted during its last delivery");
  if (replicator() != nullptr) replicator()->attach(*this);
}

Shard::~Shard() {
  // Receipts keep themselves alive until their last replies.
  sessions_.end_handles(grid_closed());
  for (const auto& [id, desk] : desks_) desk->key_requests().abort(anyone, grid_closed());
  ledger_.gate().fail(grid_closed());
}

bool Shard::admit(Sender& sender, const Request& request) {
  Line& line = *sender.line;
  line.acknowledge(request.acknowledged);
  sender.sink = &line;
  if (request.verb == Verb::open_session) return true;
  try {
    Session& session = sessions_.hear(sender.session);
    if (!session.receipts.is_current(line)) return false;
    if (request.verb <= Verb::heartbeat) return true;
    const auto [sink, is_resumed] = session.receipts.admit(line, request);
    sender.sink = sink;
    if (!is_resumed) return sink != nullptr;
    const auto desk = desks_.find(request.space);
    if (sink != nullptr && desk != desks_.end())
      desk->second->resume(session.handles, *sink, request);
  } catch (const Error& error) {
    sender.refuse(request, error);
  }
  return false;
}

bool Shard::permit(const Sender& sender, const Request& request) {
  try {
    require_rights(*sender.login, request, [&](engine::SpaceId id) {
      if (request.grid != grid_) throw grid_replaced();
      return &desk_for(id).space().schema();
    });
    return true;
  } catch (const Error& error) {
    return reply(sender, request, Reply::of(error)), false;
  }
}

void Shard::handle(const Sender& sender, const Request& request) {
  // Reading the clock costs much of a request. A prime keeps the sample out of step with clients.
  const engine::Time start = ++requests_ % 61 == 0 ? scheduler_.now() : engine::never;
  try {
    dispatch(sender, request);
    if (start != engine::never) request_work_.add(scheduler_.now() - start);
  } catch (const Error& error) {
    reply(sender, request, Reply::of(error));
  }
}

void Shard::reply(const Sender& sender, const Request& request, Reply reply,
                  bool after_all_writes) {
  reply.number = request.number;
  Ticket needed = after_all_writes ? ledger_.last_ticket() : ledger_.definitions_ticket();
  // These reveal nothing, and a session must not end for a slow disk.
  if (sender.sink == nullptr) return;
  request.verb <= Verb::heartbeat ? sender.sink->deliver(reply)
                                  : ledger_.send(needed, *sender.sink, reply);
}

void Shard::dispatch(const Sender& sender, const Request& request) {
  if (request.verb == Verb::open_session) {
    if (sender.line != nullptr) check_opening(sender.session, request.timeout);
    sessions_.open(sender.session, sender.line != nullptr ? sender.line->generation() : 0,
                   request.timeout, sender.login);
  }
  Session& session = sessions_.hear(sender.session);
  if (is_about_a_space(request.verb)) {
    Caller caller{sender.sink, {sender.session, request.number}, request.definition, request.epoch};
    if (request.grid != grid_) throw grid_replaced();
    if (opens_a_handle(request.verb) && session.handles.size() >= max_subscriptions_) {
      throw Error(
          ErrorCode::too_large,
          fmt::format("the session is at its limit of {} open browsers, listeners and queries",
                      max_subscriptions_));
    }
    return desk_for(request.space).handle(session.handles, caller, request, sender.line == nullptr);
  }
  switch (request.verb) {
    case Verb::list:
      return list_spaces(sender, request);
    case Verb::watch_members:
    case Verb::unwatch_members:
      return sessions_.roster().handle(sender.session, sender.sink, request);
    case Verb::end_session:
      sessions_.end(sender.session, grid_closed());
      // It must come after every other reply to the session.
      return reply(sender, request, {}, true);
    case Verb::resumed:
      session.receipts.drop_unclaimed(request.count);
      [[fallthrough]];
    case Verb::open_session:
    case Verb::heartbeat:
      return reply(sender, request, {});
    default:
      throw Error(ErrorCode::protocol, "a request is of an unknown kind");
  }
}

SpaceDesk& Shard::desk_for(engine::SpaceId id) const {
  const auto desk = desks_.find(id);
  if (desk == desks_.end()) throw space_dropped();
  return *desk->second;
}

void Shard::close(Line& line) {
  if (replicator() != nullptr) replicator()->on_closed(line);
  ledger_.gate().forget(line);
  line.close();
}

void Shard::list_spaces(const Sender& sender, const Request& request) {
  engine::Buffer body;
  for (const auto& [id, desk] : desks_) {
    if (may_see(sender.login, desk->space().schema().name())) desk->count().append_to(body);
    if (body.size() < ServedSpace::long_reply_bytes) continue;
    reply(sender, request, {.last = false, .body = body.view()}, true);
    body.clear();
  }
  reply(sender, request, {.body = body.view()}, true);
}

void Shard::require_current(const Sender& sender, const Request& request) {
  sessions_.hear(sender.session);
  if (request.grid != grid_) throw grid_replaced();
}

Participant Shard::participant(engine::Origin origin, std::span<const Step> steps, bool trusted) {
  Participant participant(origin);
  for (const Step& step : steps) {
    SpaceDesk& desk = desk_for(step.space);
    if (!trusted) check_operation(ledger_.store(), desk.space().schema(), step.operation);
    participant.add(desk, step);
  }
  return participant;
}

void Shard::lead(const engine::PartitionSet& partitions, Version least) {
  const engine::PartitionSet lost = ledger_.store().led() & ~partitions;
  const engine::PartitionSet gained = partitions & ~ledger_.store().led();
  for (Handle* handle : sessions_.handles()) handle->will_shift(lost);
  ledger_.store().lead(partitions, least);
  for (const auto& [id, desk] : desks_) {
    desk->key_requests().give_up(lost);
    desk->space().shifted();
    desk->locks().watch_leases(gained);
  }
}

void Shard::interrupt(engine::SessionId session) {
  const Error why = partitions_moved();
  if (sessions_.has(session)) sessions_.end_handles(session, why);
  for (const auto& [id, desk] : desks_) {
    desk->key_requests().abort(
        [&](const Caller& caller) { return caller.origin.session == session; }, why);
  }
}

void Shard::end_orphans(const Error& why) {
  for (const auto& [id, desk] : desks_) {
    const engine::SpaceStore& data = desk->space().data();
    const std::vector<engine::SessionId> owners = data.agenda().owners();
    absl::btree_set<engine::SessionId> holders(owners.begin(), owners.end());
    for (const auto& [key, lock] : data.locks()) holders.insert(lock.holder);
    for (const engine::SessionId holder : holders) {
      if (!sessions_.has(holder) && holder != Participant::holder) desk->end_session(holder, why);
    }
  }
}

void Shard::add_desk(engine::SpaceId id, Ticket defined) {
  desks_[id] = std::make_unique<SpaceDesk>(
      ShardServices{ledger_, scheduler_, memory_, max_tuple_bytes_}, listener_budget_, id, defined);
}

void Shard::link_dead_letters(std::string_view reason) {
  for (const auto& [id, desk] : desks_) {
    const std::string& name = desk->space().options().dead_letter;
    if (name.empty()) continue;
    // After a drop, the name may have gone to a space that the catalog wouldn't have accepted.
    const auto takes_them = [&, is_volatile = desk->space().options().is_volatile](auto& item) {
      const ServedSpace& space = item.second->space();
      return space.schema().name() == name && space.schema().is_bag() &&
             space.schema().fixed_columns().empty() &&
             (is_volatile || !space.options().is_volatile);
    };
    const auto found = std::ranges::find_if(desks_, takes_them);
    desk->locks().set_dead_letters(found != desks_.end() ? &found->second->space() : nullptr);
    desk->locks().move_spent(reason);
  }
}

void Shard::define(const std::shared_ptr<const engine::Schema>& schema) {
  const engine::SpaceId id = schema->id();
  const Ticket ticket = ledger_.write_definition(
      {.kind = engine::EffectKind::define, .space = id, .schema = &schema});
  const auto desk = desks_.find(id);
  desk != desks_.end() ? desk->second->space().redefined(ticket) : add_desk(id, ticket);
  link_dead_letters(unrecorded_reason);
}

void Shard::drop(engine::SpaceId id) {
  SpaceDesk& desk = *desks_.at(id);
  const Error dropped = space_dropped();
  // The space's readers must end before its data does, yet hear of it only after the commit.
  desk.space().hold_replies_until(ledger_.next_ticket());
  desk.key_requests().abort(anyone, dropped);
  for (Handle* handle : sessions_.handles_on(desk.space())) handle->end(Reply::of(dropped));
  if (checkpoint_) checkpoint_->dropping(id);
  desks_.erase(id);
  ledger_.write_definition({.kind = engine::EffectKind::drop, .space = id});
  link_dead_letters(unrecorded_reason);
}

std::vector<engine::SpaceId> Shard::start_backup(engine::SessionId session,
                                                 const engine::PartitionSet& partitions,
                                                 engine::Buffer& outline) {
  Handles& handles = sessions_.hear(session).handles;
  if (!handles.empty()) throw Error(ErrorCode::protocol, "a backup needs a session of its own");
  append_outline(outline, ledger_.store());
  std::vector<engine::SpaceId> ids;
  for (const auto& [id, desk] : desks_) {
    if (desk->space().options().is_volatile) continue;
    handles[id] = open_backup({desk->space(), handles, id, partitions});
    ids.push_back(id);
  }
  return ids;
}

engine::Buffer Shard::describe_backup(
    const std::function<std::vector<engine::SpaceId>(engine::Buffer& outline)>& start) {
  engine::Buffer outline;
  const std::vector<engine::SpaceId> spaces = start(outline);
  engine::Buffer body;
  body.append_sized(outline.view());
  for (const engine::SpaceId space : spaces) body.put(space);
  return body;
}

void Shard::committed(Ticket ticket) {
  replicator() != nullptr ? replicator()->on_synced(ticket) : open_gate(ticket);
}

void Shard::open_gate(Ticket ticket) {
  ledger_.committed(ticket);
  if (checkpoint_) checkpoint_->committed();
}

void Shard::commit_failed(const Error& why) {
  checkpoint_.reset();
  // Backups may have these commits, so they wait for the disk rather than being undone.
  if (replicator() != nullptr) return ledger_.refuse_writes(why), replicator()->on_disk_news();
  ledger_.gate().fail(why);
  for (const auto& [id, desk] : desks_) {
    if (!desk->space().has_uncommitted()) continue;
    desk->space().rolled_back();
    desk->key_requests().abort(anyone, outcome_unknown(why));
    for (Handle* handle : sessions_.handles_on(desk->space())) handle->roll_back(why);
  }
  ledger_.roll_back();
  // That may have brought back the ephemeral entries of a session that has ended.
  end_orphans(why);
}

void Shard::resume() {
  ledger_.resume();
  ledger_.refuse_writes(std::nullopt);
  if (replicator() != nullptr) replicator()->on_disk_news();
  link_dead_letters(unrecorded_reason);
}

std::uint64_t Shard::durable_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [id, desk] : desks_) {
    const ServedSpace& space = desk->space();
    bytes += space.encoded_definition().size();
    if (!space.options().is_volatile) bytes += space.table().entry_bytes();
  }
  return bytes;
}

}  // namespace tuplegrid::net
