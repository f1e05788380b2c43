#pragma once

#include <sys/types.h>

#include "tests/durability/durability.h"

namespace tuplegrid::test {

/// A loopback port that is kept from other programs while servers come and go on it.
class ReservedPort {
 public:
  ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ~ReservedPort();

  const std::string& address() const { return address_; }

 private:
  int socket_;
  std::string address_;
};

/// `tuplegrid serve` on a folder. It is killed, at the latest, with this object or this program.
class ServerProcess {
 public:
  ServerProcess(const ReservedPort& port, const fs::path& folder, std::size_t threads);
  ServerProcess(const ServerProcess&) = delete;
  ~ServerProcess() { kill(); }

  /// A session from the moment that the port opens. Throws if the server ends instead.
  Grid connect(const GridOptions& options = {});

  void kill();

 private:
  std::string address_;
  pid_t id_ = 0;
};

}  // namespace tuplegrid::test
