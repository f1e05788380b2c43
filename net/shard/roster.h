#pragma once

#include <map>
#include <utility>
#include <vector>

#include "net/protocol/bodies.h"

namespace tuplegrid::net {

/// The members and clients that a shard knows of, and those who watch them come and go. Every
/// client has a session on every shard, so any shard's will do.
class Roster {
 public:
  void add(const MemberInfo& member);
  void remove(std::uint64_t id);

  /// In place of all that aren't clients.
  void set_members(const std::vector<MemberInfo>& members);

  /// Takes `watch_members` and `unwatch_members`.
  void handle(engine::SessionId session, ReplySink* sink, const Request& request);
  void end_watches(engine::SessionId session, const Error& why);

 private:
  struct Watch {
    ReplySink* sink;
    std::uint64_t number;
  };

  void announce(MemberEventKind kind, const MemberInfo& member);

  std::map<std::uint64_t, MemberInfo> present_;
  std::map<std::pair<engine::SessionId, HandleId>, Watch> watches_;
};

}  // namespace tuplegrid::net
