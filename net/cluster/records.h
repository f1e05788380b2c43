#pragma once

// A cluster's keys in etcd, under /tuplegrid/NAME/: `id`, `catalog`, `groups/GROUP` and, for as
// long as their leases last, `members/ID`.

#include "net/cluster/registry.h"
#include "net/cluster/topology.h"

namespace tuplegrid::net {

inline constexpr std::string_view root_of_keys = "/tuplegrid/";

/// Reads a cluster's records, and makes the swaps that change them.
class ClusterRecords {
 public:
  /// Throws `invalid_argument`.
  explicit ClusterRecords(std::string_view grid_name);

  const std::string& prefix() const { return prefix_; }

  /// Takes all that a read gave. The topology's grid is 0 if there is no cluster. Throws
  /// `protocol`.
  void take(const Registry::Records& records);
  const Topology& topology() const { return topology_; }

  Registry::Swap::Write member(const MemberRecord& record) const;
  Registry::Swap::Write catalog(const Catalog& catalog) const;
  Registry::Swap::Write table(std::string_view group, const PartitionTable& table) const;

  /// Those that make the whole of a cluster, but for its members.
  std::vector<Registry::Swap::Write> all(const Topology& topology) const;

  /// It fails if the cluster's id has changed since the read, or any record that it writes has.
  Registry::Swap swap(std::vector<Registry::Swap::Write> writes) const;

 private:
  std::string prefix_;
  std::map<std::string, Registry::Revision> revisions_;
  std::map<std::string, std::string> shared_values_;
  Topology topology_;
};

/// Whether `later` is that cluster, and has not gone back behind what is known of it.
bool follows(const Topology& later, const Topology& known);

}  // namespace tuplegrid::net
