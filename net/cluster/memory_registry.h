#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "net/cluster/registry.h"

namespace tuplegrid::net {

/// What etcd holds, and the rules by which that changes. It has no thread and no clock, so a lease
/// lasts until it is ended. `Coordination::in_process` shares one among its registries.
class RecordStore {
 public:
  /// 0 stands for none. No number is given twice.
  using Lease = std::uint64_t;

  struct Outcome {
    bool swapped = false;
    Registry::Failure failure{};
  };

  Registry::Records read(const std::string& prefix) const;

  /// Fails where etcd with its default limits would.
  Outcome swap(const Registry::Swap& swap, Lease lease);

  Lease grant();
  bool is_alive(Lease lease) const { return leases_.contains(lease); }

  /// Removes the lease's records. One that has ended already is ignored.
  void end(Lease lease);

  /// Moves with each change of a record.
  Registry::Revision revision() const { return revision_; }

  /// Forgets the records, the leases and the revision, as an etcd that lost its folder does.
  void wipe();

 private:
  struct Held {
    Registry::Record record;
    Lease lease = 0;
  };

  bool holds(const Registry::Swap::Guard& guard) const;

  std::map<std::string, Held> records_;
  std::set<Lease> leases_;
  Registry::Revision revision_ = 0;
  Lease last_lease_ = 0;
};

}  // namespace tuplegrid::net
