#pragma once

#include "net/shard/space/key_requests.h"
#include "net/shard/space/listener_handle.h"
#include "net/shard/space/ready_queues.h"

namespace tuplegrid::net {

/// Takes the requests about one space on one shard, and passes each to the part that serves it.
class SpaceDesk {
 public:
  SpaceDesk(const ShardServices& services, ListenerBudget& listener_budget, engine::SpaceId id,
            Ticket defined);

  ServedSpace& space() { return space_; }
  LockKeeper& locks() { return locks_; }
  KeyRequests& key_requests() { return key_requests_; }

  /// `handles` are those of the caller's session.
  void handle(Handles& handles, Caller& caller, const Request& request, bool trusted);

  /// The caller of a request that is under way was away, and is back.
  void resume(Handles& handles, const ReplySink& sink, const Request& request);

  /// Ends the session's waits, its locks and its ephemeral entries.
  void end_session(engine::SessionId session, const Error& why);

  SpaceCount count() const;

 private:
  std::unique_ptr<Handle> open_handle(Handles& handles, const Request& request);

  ServedSpace space_;
  ListenerBudget& listener_budget_;
  LockKeeper locks_{space_, [this](const std::string& key) { key_requests_.wake(key); }};
  KeyRequests key_requests_{space_, locks_};
  ReadyQueues ready_queues_{space_};
};

}  // namespace tuplegrid::net
