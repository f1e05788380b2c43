#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "net/http/held_locks.h"
#include "net/http/workers.h"
#include "tuplegrid/server.h"

namespace tuplegrid::http {

/// All that is done for one user goes through this, so the grid itself checks the user's rights.
struct Session {
  Grid grid;
  /// Both are empty in the session that has all rights.
  Credentials credentials{};
  std::optional<User> user{};
  HeldLocks locks{};
  /// Its user's secret or rights have changed.
  std::atomic<bool> is_revoked = false;
};

/// Thread-safe.
class Sessions {
 public:
  explicit Sessions(const Server& server) : server_(server) {}

  /// For the gateway's own questions, and for all requests if the server has no users.
  const std::shared_ptr<Session>& unrestricted() const { return unrestricted_; }

  /// Throws `unauthenticated`. It may block.
  std::shared_ptr<Session> of(const Credentials& credentials);

  /// Revokes those that are out of date. Ending a session may block, so a worker does that.
  void tend(Workers& workers);

  /// Ends every wait.
  void close();

 private:
  /// Revokes one that isn't. The caller has the mutex.
  std::shared_ptr<Session> find_current(const std::string& user);
  bool is_current(const Session& session) const;

  const Server& server_;
  std::shared_ptr<Session> unrestricted_{new Session{server_.grid()}};
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> by_user_;
  /// They stay until no request or stream has them, so that none ends on the loop or in a callback.
  std::vector<std::shared_ptr<Session>> revoked_;
};

}  // namespace tuplegrid::http
