#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <string>

#include "net/shard/space/served_space.h"

namespace tuplegrid::net {

inline constexpr std::string_view lease_reason = "its lease ran out";
inline constexpr std::string_view unrecorded_reason = "its last delivery ended without complete()";

/// The life of a space's locks: granting them, their leases, and what becomes of an entry whose
/// lock ends without `complete`. It comes back, perhaps later, or it has had its last delivery and
/// moves to the dead-letter space.
class LockKeeper {
 public:
  /// `on_freed` is told of each key whose lock ends with no request of its holder.
  LockKeeper(ServedSpace& space, std::function<void(const std::string& key)> on_freed)
      : space_(space), on_freed_(std::move(on_freed)) {}

  /// Null while that space doesn't exist.
  void set_dead_letters(ServedSpace* space) { dead_letters_ = space; }

  /// A key, with its entry if it has one. To end a lock, the key must not lie in the entry's row.
  struct Target {
    const engine::KeyRef& key;
    engine::PartitionId partition;
    const engine::Stored* stored;
    engine::Origin origin;
  };

  /// Gives the token. A lease of zero is none.
  Version grant(const Target& target, bool is_delivery, Duration lease);
  void set_lease(const engine::KeyRef& key, Duration lease);

  /// Times the lock's lease, if it has one, or those of all locks in these partitions.
  void watch_lease(const engine::KeyRef& key);
  void watch_leases(const engine::PartitionSet& partitions);

  /// Ends the lock, with an effect on the entry before that, or none.
  Version unlock(const Target& target, const engine::Effect* first, const engine::Extras& extras);

  /// Ends the lock, and gives the entry these extras. `reason` is why the delivery failed.
  Version hand_back(const Target& target, const engine::Extras& extras, std::string_view reason);

  /// How long an entry waits after a failure of its latest delivery.
  Duration back_off(std::uint32_t deliveries) const;

  void end_session(engine::SessionId session);

  /// Tries again to move the entries that had their last delivery but are still here.
  void move_spent(std::string_view reason);

 private:
  void retry_later();
  void revoke(const std::string& key, Version token, std::string_view reason);
  std::optional<Version> move_to_dead_letters(const Target& target, std::uint32_t deliveries,
                                              std::string_view reason);

  ServedSpace& space_;
  std::function<void(const std::string&)> on_freed_;
  ServedSpace* dead_letters_ = nullptr;
  absl::flat_hash_map<std::string, std::unique_ptr<Job>> leases_;
  bool will_retry_ = false;
  Job retry_{[this] { move_spent(unrecorded_reason); }};
};

}  // namespace tuplegrid::net
