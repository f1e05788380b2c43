#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "tuplegrid/tuple.h"

namespace tuplegrid {

namespace net {
struct HeldLock;
}

/// The lock on one key. Others can read the entry; their writes wait, and so do this client's own
/// that don't go through the handle. It lasts until `complete`, `release`, the end of the handle or
/// the end of the session. After that, calls throw `lock_lost`. One thread at a time.
class Lock {
 public:
  explicit Lock(std::unique_ptr<net::HeldLock> held);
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
  void release();

  /// The same, and puts a new value, which must have the locked key, in one step.
  Version release(TupleView tuple);

 private:
  friend class Batch;
  std::unique_ptr<net::HeldLock> held_;
};

}  // namespace tuplegrid
