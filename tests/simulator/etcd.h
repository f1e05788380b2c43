#pragma once

#include "net/cluster/memory_registry.h"
#include "net/cluster/records.h"
#include "tests/simulator/network.h"

namespace tuplegrid::simulator {

inline constexpr std::string_view grid_name = "simulated";

/// A RecordStore at the far end of the network, with leases that run out.
class Etcd {
 public:
  Etcd(World& world, Network& network) : world_(world), network_(network) {}

  /// Its callbacks run in the process.
  std::unique_ptr<net::Registry> connect(Process& process);

  /// Each rate is one in so many, or 0 for never.
  struct Weather {
    unsigned late_swaps = 0;
    unsigned lost_doorbells = 0;
  };
  Weather& weather() { return weather_; }

  void go_down() { ++outages_; }
  void come_back();
  void end_all_leases();
  void wipe() { store_.wipe(), on_change(); }

  /// As the operator's `rebuild` does.
  void rebuild(const net::Topology& topology);

  const net::Topology& topology() const { return records_.topology(); }
  bool has_swaps_under_way() const { return swaps_under_way_ > 0; }

  struct Load {
    std::uint64_t requests = 0;
    std::uint64_t bytes = 0;
  };
  Load load() const { return load_; }

 private:
  class Connection;
  using Lease = net::RecordStore::Lease;
  using Failure = net::Registry::Failure;

  /// `work` is done at etcd, or never. `done` is given what it gives, or a failure.
  void request(Process& process, Duration lateness, std::function<Failure()> work,
               std::function<void(const Failure&)> done);
  void renew(Lease lease);
  void end(Lease lease);
  void on_change();
  void note_changes(const net::Topology& before);

  World& world_;
  Network& network_;
  Weather weather_;
  net::RecordStore store_;
  net::ClusterRecords records_{grid_name};
  std::map<Lease, Time> lease_ends_;
  std::vector<std::pair<Process*, Task>> doorbells_;
  unsigned outages_ = 0;
  unsigned swaps_under_way_ = 0;
  Load load_;
};

}  // namespace tuplegrid::simulator
