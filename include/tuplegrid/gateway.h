#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuplegrid/server.h"

namespace tuplegrid::http {

struct GatewayOptions {
  /// "HOST:PORT", on loopback unless the server has `security`. Port 0 picks a free port. By
  /// default it is the port after the server's, or a free one if that is taken.
  std::optional<std::string> listen{};
  /// The web pages that may call it besides the console, such as "http://localhost:3000".
  std::vector<std::string> origins{};
  std::size_t max_connections = 10'000;
  Log log{};
};

/// Serves a grid over HTTP: JSON, event streams, metrics and the console. It is a client of the
/// grid like any other, with threads of its own, and must end before the server does.
/// If the server has `security`, it speaks only TLS, and a request has the rights of its user.
/// It is in the target `tuplegrid_http`, which is built with the program and is not installed.
class Gateway {
 public:
  /// Throws if the address can't be used.
  explicit Gateway(const Server& server, const GatewayOptions& options = {});
  ~Gateway();

  /// Throws for options that make no sense or aren't safe, before there is a server.
  static void check(const ServerOptions& server, const GatewayOptions& options);

  /// "http://HOST:PORT" or the same with https, with the port that was picked.
  const std::string& url() const;

 private:
  class Router;
  std::unique_ptr<Router> router_;
};

}  // namespace tuplegrid::http
