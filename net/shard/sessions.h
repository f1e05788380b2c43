#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

#include "net/shard/receipts.h"
#include "net/shard/roster.h"
#include "net/shard/space/handle.h"

namespace tuplegrid::net {

/// What a shard keeps for one client.
struct Session {
  explicit Session(std::function<void()> check) : silence_check(std::move(check)) {}

  Handles handles;
  Receipts receipts;
  Duration timeout{};
  LoginPointer login;
  /// False while only another shard has told of it.
  bool was_opened = false;
  unsigned silent_checks = 0;
  Job silence_check;
};

/// A shard's sessions. It times each by itself, and ends those that fall silent.
class Sessions {
 public:
  /// `on_end` is called once a session's handles have ended, to end what else it has.
  using OnEnd = std::function<void(engine::SessionId, const Error& why)>;
  Sessions(Scheduler& scheduler, OnEnd on_end)
      : scheduler_(scheduler), on_end_(std::move(on_end)) {}

  Roster& roster() { return roster_; }

  /// Starts to time a session that holds something in a partition which this shard has a copy of.
  void expect(engine::SessionId id, Duration timeout);

  /// Generation 0 starts the session, and a later one needs it to be there. Throws `session_lost`
  /// or `unauthenticated`.
  void open(engine::SessionId id, std::uint32_t generation, Duration timeout, const Login* login);

  /// Notes that the session was heard from. Throws `session_lost`.
  Session& hear(engine::SessionId id) {
    const auto found = sessions_.find(id);
    if (found == sessions_.end()) throw session_lost();
    found->second->silent_checks = 0;
    return *found->second;
  }

  /// Null if there is none.
  Session* find(engine::SessionId id) const {
    const auto found = sessions_.find(id);
    return found != sessions_.end() ? found->second.get() : nullptr;
  }
  std::vector<engine::SessionId> ids() const;

  /// Ends what the session has open, though not the session.
  void end_handles(engine::SessionId id, const Error& why);

  bool has(engine::SessionId id) const { return sessions_.contains(id); }

  void end(engine::SessionId id, const Error& why);

  /// Ends those whose logins hold no more.
  void end_revoked();

  /// For the end of the shard: every caller that waits is told, and no entry is touched.
  void end_handles(const Error& why);

  std::vector<Handle*> handles_on(const ServedSpace& space) const;
  std::vector<Handle*> handles() const;

 private:
  void check_silence(engine::SessionId id);

  Scheduler& scheduler_;
  OnEnd on_end_;
  Roster roster_;
  absl::flat_hash_map<engine::SessionId, std::unique_ptr<Session>> sessions_;
};

}  // namespace tuplegrid::net
