#pragma once

#include <memory>
#include <optional>

#include "tuplegrid/space.h"

namespace tuplegrid {

namespace net {
class TransactionClient;
}

struct TransactionOptions {
  /// Whether it locks each key that it touches. It then never meets `conflict`, but a call throws
  /// `locked` if a lock can't be had within `GridOptions::lock_wait`, which also ends a deadlock.
  bool pessimistic = false;
};

/// Reads and writes on any spaces of one session that take effect together or not at all. It sees
/// its own writes, nobody else sees them before `commit`, and it is serializable over the keys that
/// it touches. One that ends without a commit changes nothing. One thread at a time.
///
/// What an optimistic one has read is known to be consistent only once `commit` has returned. An
/// entry that the transaction itself wrote has version 0.
class [[nodiscard]] Transaction {
 public:
  explicit Transaction(std::unique_ptr<net::TransactionClient> client);
  Transaction(Transaction&& other) noexcept;
  Transaction& operator=(Transaction&& other) noexcept;
  ~Transaction();

  /// As those of Space, but they never wait for an entry.
  std::optional<Entry> get(const Space& space, KeyView key);
  std::optional<Entry> take(const Space& space, KeyView key);
  std::optional<Entry> update(const Space& space, KeyView key, const Update& update);
  void put(const Space& space, TupleView tuple, const PutOptions& options = {});

  /// Has the commit end the lock, as the Lock's own call would. Until then the lock stays with its
  /// handle, and after this call the transaction can also read and write the locked key.
  void complete(Lock& lock);
  void release(Lock& lock, Duration delay = no_wait);

  /// Ends the transaction. Unless it throws `outcome_unknown`, a throw means that nothing changed:
  /// `conflict` if another has since written a key that this one read, or holds one that it writes;
  /// `lock_lost`; `full`; `denied`; or `invalid_argument` if it would remove from a durable space
  /// and write to a volatile one.
  void commit();

  /// Ends the transaction with no effect, and frees the locks that it took itself.
  void roll_back();

 private:
  net::TransactionClient& client() const;

  std::unique_ptr<net::TransactionClient> client_;
};

}  // namespace tuplegrid
