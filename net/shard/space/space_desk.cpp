#include "net/shard/space/space_desk.h"

#include "engine/plan.h"
#include "net/shard/space/browser_handle.h"
#include "net/shard/space/scan_handles.h"

namespace tuplegrid::net {

SpaceDesk::SpaceDesk(const ShardServices& services, ListenerBudget& listener_budget,
                     engine::SpaceId id, Ticket defined)
    : space_(services, id, defined), listener_budget_(listener_budget) {}

void SpaceDesk::handle(Handles& handles, Caller& caller, const Request& request, bool trusted) {
  if (request.verb == Verb::operate) return key_requests_.run(caller, request, trusted);
  if (request.verb == Verb::explain) {
    const auto predicate = space_.data().compile(Selection::decode(request.body).filter);
    return space_.reply(caller, {.body = explain(space_.data(), *predicate)});
  }
  auto handle = handles.find(request.handle);
  if (request.verb < Verb::fetch) {
    if (handle != handles.end()) throw Error(ErrorCode::protocol, "a handle is opened twice");
    handle = handles.emplace(request.handle, open_handle(handles, request)).first;
  } else if (handle == handles.end() || &handle->second->space() != &space_) {
    // Another thread closed it while this request was on its way, or it ended with a session.
    throw Error(ErrorCode::closed, "the cursor or browser has ended");
  }
  if (request.verb != Verb::close) return handle->second->on_request(caller, request);
  handle->second->end({});
  space_.reply(caller, {});
}

std::unique_ptr<Handle> SpaceDesk::open_handle(Handles& handles, const Request& request) {
  Handle::Place place{space_, handles, request.handle};
  if (!request.partitions.empty()) place.partitions = request.partition_set();
  const Selection selection = Selection::decode(request.body);
  if (!selection.bookmarks.empty() && space_.replicator() == nullptr)
    throw Error(ErrorCode::protocol, "a bookmark means nothing outside a cluster");
  if (request.verb == Verb::listen)
    return std::make_unique<ListenerHandle>(place, selection, listener_budget_);
  if (request.verb != Verb::open_browser) return open_scan(place, request.verb, selection);
  return std::make_unique<BrowserHandle>(place, selection, ready_queues_, locks_);
}

void SpaceDesk::resume(Handles& handles, const ReplySink& sink, const Request& request) {
  if (request.verb == Verb::operate) return key_requests_.resume(sink);
  if (const auto handle = handles.find(request.handle); handle != handles.end())
    handle->second->resume();
}

void SpaceDesk::end_session(engine::SessionId session, const Error& why) {
  key_requests_.abort([&](const Caller& caller) { return caller.origin.session == session; }, why);
  // Entries go before locks, or one that has both could be handed to another just before its end.
  for (const engine::RowId id : space_.data().agenda().owned_by(session)) {
    const engine::Stored& stored = *space_.table().at(id);
    if (space_.is_pinned(space_.key_of(stored))) continue;
    const bool expired = space_.data().has_expired(stored, space_.scheduler().now());
    space_.remove(stored, expired ? engine::EffectKind::expire : engine::EffectKind::take,
                  {session, 0});
  }
  locks_.end_session(session);
}

SpaceCount SpaceDesk::count() const {
  const engine::SpaceStore& data = space_.data();
  return {
      space_.encoded_definition(),  data.size(),  data.agenda().delayed(), data.locked_entries(),
      data.agenda().spent().size(), data.bytes(), space_.changes()};
}

}  // namespace tuplegrid::net
