#pragma once

#include <optional>

#include "bench/harness/cluster.h"
#include "bench/harness/grids.h"
#include "tuplegrid/server.h"

namespace tuplegrid::bench {

enum class Place { embedded, served, secured, clustered };

/// An empty grid in memory, and a session with it. A cluster has three members.
class Stage {
 public:
  explicit Stage(Place place);

  const Grid& grid() const { return *grid_; }

  /// Another session, with connections of its own.
  Grid connect() const { return grid_->new_session(options_); }

  /// The process that serves, if there is just one and it isn't this one.
  ServerId server() const { return served_ ? ServerId(served_->id()) : std::nullopt; }

  /// Has the certificate of a secured one.
  const std::optional<SecurityFolder>& security() const { return security_; }

  /// Gives the space once it is shared out evenly.
  Space settled(Space space) const;

  std::function<Sample()> timing(Seconds length, Step step) const {
    return timing_of(length, server(), std::move(step));
  }

 private:
  void serve_securely();

  std::optional<GridServer> served_;
  std::optional<GridCluster> cluster_;
  std::optional<TemporaryFolder> folder_;
  std::optional<SecurityFolder> security_;
  std::optional<Server> secured_;
  GridOptions options_;
  std::optional<Grid> grid_;
};

}  // namespace tuplegrid::bench
