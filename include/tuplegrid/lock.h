#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "tuplegrid/duration.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid {

namespace net {
struct HeldLock;
}

/// The lock on one key. Others can read the entry; their writes wait, and so do this client's own
/// that don't go through the handle. It lasts until `complete`, `release` or `fail`, or the end of
/// the handle, of its lease or of the session. After that, calls throw `lock_lost`. It outlasts a
/// reconnect, and a failover to a backup. One thread at a time.
class Lock {
 public:
  explicit Lock(std::shared_ptr<net::HeldLock> held);
  Lock(Lock&& other) noexcept;
  Lock& operator=(Lock&& other) noexcept;
  ~Lock();

  /// The entry as it was when it was locked. Empty if the key had none.
  const std::optional<Entry>& entry() const;

  /// The entry's tuple. Throws `invalid_argument` if the key had no entry.
  const Tuple& tuple() const;

  /// The fencing token: higher than that of every earlier lock on this key.
  std::uint64_t token() const;

  /// Removes the entry and ends the lock.
  void complete();

  /// Ends the lock. The entry keeps its place in the order, and this delivery doesn't count.
  void release(Duration delay = no_wait);

  /// The same, and puts a new value, which must have the locked key, in one step.
  Version release(TupleView tuple, Duration delay = no_wait);

  /// Ends the lock, and the entry comes back after the space's back-off. After its last delivery it
  /// becomes a dead letter instead, with the first 8 KiB of this reason.
  void fail(std::string_view reason);

  /// Sets the lease to end this long from now.
  void extend(Duration lease);

 private:
  friend struct net::HeldLock;
  friend class Transaction;
  std::shared_ptr<net::HeldLock> held_;
};

}  // namespace tuplegrid
