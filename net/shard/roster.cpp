#include "net/shard/roster.h"

#include <algorithm>

namespace tuplegrid::net {
namespace {

void append_event(engine::Buffer& out, MemberEventKind kind, const MemberInfo& member) {
  out.put(kind);
  append_member(out, member);
}

}  // namespace

void Roster::add(const MemberInfo& member) {
  if (present_.insert_or_assign(member.id, member).second) announce(MemberEventKind::join, member);
}

void Roster::remove(std::uint64_t id) {
  if (const auto gone = present_.extract(id)) announce(MemberEventKind::leave, gone.mapped());
}

void Roster::set_members(const std::vector<MemberInfo>& members) {
  for (auto next = present_.begin(); next != present_.end();) {
    const MemberInfo& known = next++->second;
    if (!known.is_client && !std::ranges::contains(members, known.id, &MemberInfo::id))
      remove(known.id);
  }
  for (const MemberInfo& member : members) add(member);
}

void Roster::announce(MemberEventKind kind, const MemberInfo& member) {
  if (watches_.empty()) return;
  engine::Buffer body;
  append_event(body, kind, member);
  for (const auto& [key, watch] : watches_)
    watch.sink->deliver({.number = watch.number, .last = false, .body = body.view()});
}

void Roster::handle(engine::SessionId session, ReplySink* sink, const Request& request) {
  if (const auto ended = watches_.extract({session, request.handle}))
    ended.mapped().sink->deliver({.number = ended.mapped().number});
  if (sink == nullptr) return;
  if (request.verb == Verb::unwatch_members) return sink->deliver({.number = request.number});
  constexpr std::ptrdiff_t most_watches = 1000;
  if (std::distance(watches_.lower_bound({session, 0}),
                    watches_.upper_bound({session, UINT64_MAX})) >= most_watches)
    throw Error(ErrorCode::too_large, "the session is at its limit of 1000 member listeners");
  watches_[{session, request.handle}] = {sink, request.number};
  engine::Buffer body;
  for (const auto& [id, member] : present_) append_event(body, MemberEventKind::present, member);
  append_event(body, MemberEventKind::synced, {});
  sink->deliver({.number = request.number, .last = false, .body = body.view()});
}

void Roster::end_watches(engine::SessionId session, const Error& why) {
  auto watch = watches_.lower_bound({session, 0});
  for (; watch != watches_.end() && watch->first.first == session; watch = watches_.erase(watch)) {
    watch->second.sink->deliver(
        {.number = watch->second.number, .error = why.code(), .body = why.what()});
  }
}

}  // namespace tuplegrid::net
