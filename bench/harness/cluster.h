#pragma once

#include <list>

#include "bench/harness/grids.h"

namespace tuplegrid::bench {

/// An etcd and members without folders, all on the server's core.
class GridCluster {
 public:
  explicit GridCluster(std::size_t members);

  GridServer& add_member();
  const GridServer& first() const { return members_.front(); }
  const GridServer& last() const { return members_.back(); }

  /// A volatile space of Person rows, once the members share it evenly.
  Space people_in(const Grid& grid) const;
  void await_sharing(const Space& space) const;

 private:
  std::string url_;
  Process etcd_;
  std::list<GridServer> members_;
};

}  // namespace tuplegrid::bench
