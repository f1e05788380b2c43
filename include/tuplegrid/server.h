#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tuplegrid/grid.h"
#include "tuplegrid/statistics.h"

namespace tuplegrid {

namespace net {
class Acceptor;
}

inline constexpr std::string_view default_address = "127.0.0.1:7433";

struct ServerOptions {
  /// "HOST:PORT", on loopback unless there is `security`. Port 0 picks a free port. A member
  /// of a cluster that listens on every address needs `ClusterOptions::advertise`.
  std::string listen{default_address};
  /// The data folder, as for `Grid::open`. Without one, all data is lost when the server ends.
  std::optional<std::filesystem::path> data{};
  MemberOptions member{};
  /// How long a shard polls the network after a request before it sleeps.
  Duration poll = std::chrono::microseconds(50);
  Log log{};
  /// Is called, on one of the server's threads, when a client asks it to end. It should have the
  /// server destroyed by another thread.
  std::function<void()> on_shutdown{};
  /// Makes it a member of a cluster. It then hands its partitions over before it ends.
  std::optional<ClusterOptions> cluster{};
  /// Is told, like `on_shutdown`, that a member has stopped serving because etcd was wiped.
  std::function<void(const Error&)> on_failure{};
  /// With this it speaks only TLS, and only to that folder's users and to members that share it.
  /// Without, every process on the machine has all rights.
  std::optional<SecurityFolder> security{};
  /// A client has one for each shard, and one more for each of its threads that is in a call.
  /// Past this, or what the limit on open files leaves, a new client gets `too_large`.
  std::size_t max_connections = 20'000;
};

/// A grid that `Grid::connect` can reach. It serves on threads of its own until it is destroyed.
class Server {
 public:
  /// Throws if the address or the folder can't be used. The port opens once the data is whole.
  explicit Server(const ServerOptions& options = {});
  ~Server();

  /// "HOST:PORT", with the port that was picked.
  std::string address() const;

  /// A session inside this process, which doesn't go through the network. With credentials it has
  /// their user's rights, or throws `unauthenticated`. Without, it has all.
  Grid grid(const GridOptions& options = {}) const;

  /// Whose credentials these are at the moment, in about a microsecond. Throws `unauthenticated`.
  User authenticate(const Credentials& credentials) const;

  /// Those that it was made with.
  const ServerOptions& options() const;

  /// This member's own, also in a cluster.
  Statistics statistics(const StatisticsOptions& options = {}) const;

 private:
  std::unique_ptr<net::Acceptor> acceptor_;
};

}  // namespace tuplegrid
