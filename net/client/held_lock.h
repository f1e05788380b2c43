#pragma once

#include <memory>
#include <optional>

#include "net/client/intent.h"

namespace tuplegrid::net {

/// What is behind a Lock.
struct HeldLock {
  std::shared_ptr<SpaceClient> space;
  std::optional<Entry> entry;
  /// Set only if there is no entry to have it.
  Key own_key;
  std::uint64_t token = 0;
  bool ended = false;

  /// The lock that an outcome with a token grants.
  static Lock grant(const std::shared_ptr<SpaceClient>& space, const Outcome& outcome);

  /// Leaves the handle empty, and the lock held.
  static std::shared_ptr<HeldLock> take_from(Lock& lock) { return std::move(lock.held_); }

  Key key() const { return entry ? entry->key() : own_key; }

  /// Runs an intent that lacks only this lock's key and token.
  Version use(Intent intent);

  /// Ends the lock, if it hasn't ended, with its delivery counted. Doesn't throw.
  void abandon() noexcept;
};

/// To a lock's holder, the end of the session is the end of the lock.
inline Error as_lock_error(const Error& error) {
  if (error.code() != ErrorCode::session_lost && error.code() != ErrorCode::closed) return error;
  return {ErrorCode::lock_lost, "the lock ended with its session"};
}

}  // namespace tuplegrid::net
