#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "tuplegrid/grid.h"

namespace tuplegrid {

namespace net {
class Acceptor;
}

inline constexpr std::string_view default_address = "127.0.0.1:7433";

struct ServerOptions {
  /// "HOST:PORT" on loopback. Port 0 picks a free port.
  std::string listen{default_address};
  MemberOptions member{};
  /// How long a shard polls the network after a request before it sleeps.
  Duration poll = std::chrono::microseconds(50);
  Log log{};
};

/// A grid that `Grid::connect` can reach. It serves on threads of its own until it is destroyed.
class Server {
 public:
  /// Throws if the address can't be used.
  explicit Server(const ServerOptions& options = {});
  ~Server();

  /// "HOST:PORT", with the port that was picked.
  std::string address() const;

  /// A session inside this process, which doesn't go through the network.
  Grid grid(const GridOptions& options = {}) const;

 private:
  std::unique_ptr<net::Acceptor> acceptor_;
};

}  // namespace tuplegrid
