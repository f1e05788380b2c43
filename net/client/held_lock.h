#pragma once

#include <memory>
#include <optional>

#include "net/client/intent.h"

namespace tuplegrid::net {

/// What is behind a Lock.
struct HeldLock {
  HeldLock(std::shared_ptr<SpaceClient> its_space, std::uint64_t its_token)
      : space(std::move(its_space)), token(its_token), session(space->link().session()) {}

  std::shared_ptr<SpaceClient> space;
  std::optional<Entry> entry;
  /// Set only if there is no entry to have it.
  Key own_key;
  std::uint64_t token;
  engine::SessionId session;
  bool ended = false;

  /// The lock that an outcome with a token grants.
  static Lock grant(const std::shared_ptr<SpaceClient>& space, const Outcome& outcome);

  /// Leaves the handle empty, and the lock held.
  static std::shared_ptr<HeldLock> take_from(Lock& lock);

  /// A token may be given again by a server that came back as a new grid, so a lock of an earlier
  /// session is never shown to it.
  bool has_ended() const { return ended || session != space->link().session(); }

  /// Most keys have one part, and need no `room`.
  KeyView key(Key& room) const {
    if (!entry) return own_key;
    const engine::Schema& schema = *space->schema();
    if (schema.key().size() > 1) return room = entry->key();
    return schema.value(engine::StoredTuple::row(entry->tuple()), schema.key()[0]);
  }

  /// Runs an intent that lacks only this lock's key and token.
  Version use(Intent intent);

  /// Ends the lock, if it hasn't ended, with its delivery counted. Doesn't throw.
  void abandon() noexcept;
};

/// To a lock's holder, the end of the session is the end of the lock. A link that says
/// `unavailable` has given its session up.
inline Error as_lock_error(const Error& error) {
  using enum ErrorCode;
  if (error.code() == unavailable) {
    return {lock_lost, std::string("the lock ended with its session, since ") + error.what()};
  }
  if (error.code() != session_lost && error.code() != closed) return error;
  return {lock_lost, "the lock ended with its session"};
}

}  // namespace tuplegrid::net
