#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuplegrid/error.h"

namespace tuplegrid::net {

/// What one member needs of etcd, which is the cluster's one consensus: small records that change
/// by compare-and-swap, one lease, and a doorbell.
///
/// Calls may come from any thread and return at once. Each callback is called exactly once, on any
/// thread, perhaps during the call, unless the registry ends first. A failure is an `unavailable`
/// whose message names the cause, and comes within a few seconds. A swap that failed so may still
/// take effect, even later.
class Registry {
 public:
  /// When a record last changed. 0 stands for one that doesn't exist.
  using Revision = std::uint64_t;
  using Failure = std::optional<Error>;

  struct Record {
    std::string value;
    Revision revision = 0;
  };
  using Records = std::map<std::string, Record>;

  /// All of the writes, if all of the guards hold.
  struct Swap {
    struct Guard {
      std::string key;
      Revision revision = 0;
    };
    struct Write {
      std::string key;
      std::string value;
      /// Whether the record goes when the lease ends. It fails if there is no lease.
      bool is_leased = false;
    };
    std::vector<Guard> guards;
    std::vector<Write> writes;
  };

  virtual ~Registry() = default;

  /// The records whose keys begin so, as of one instant during the call.
  virtual void read(const std::string& prefix,
                    std::function<void(Records, const Failure&)> done) = 0;

  virtual void swap(const Swap& swap, std::function<void(bool swapped, const Failure&)> done) = 0;

  /// Renews the lease, or takes a new one if it has none or that has ended. A lease lasts about
  /// `lease_seconds` from then.
  virtual void keep_alive(std::function<void(const Failure&)> done) = 0;
  static constexpr int lease_seconds = 3;

  /// Ends the lease, and so its records.
  virtual void resign(std::function<void(const Failure&)> done) = 0;

  /// From now on, rings soon after most changes under the prefix, and at times for none. Call it
  /// once.
  virtual void watch(const std::string& prefix, std::function<void()> ring) = 0;
};

}  // namespace tuplegrid::net
