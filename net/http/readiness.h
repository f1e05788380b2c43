#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "net/http/transport.h"
#include "net/http/workers.h"
#include "tuplegrid/server.h"

namespace tuplegrid::http {

/// Answers /readyz. Anyone may ask, so there is one look at the grid at a time, and what it saw
/// serves for a second. For the loop alone.
class Readiness {
 public:
  Readiness(const Server& server, const Grid& grid, Transport& transport, Workers& workers)
      : server_(server), grid_(grid), transport_(transport), workers_(workers) {}

  void report(const std::shared_ptr<Exchange>& exchange);

 private:
  using Clock = std::chrono::steady_clock;

  /// On a worker.
  std::optional<Refusal> find_obstacle() const;
  void note(const std::optional<Refusal>& obstacle);
  void answer(Exchange& exchange) const;

  const Server& server_;
  const Grid& grid_;
  Transport& transport_;
  Workers& workers_;
  std::optional<Refusal> obstacle_;
  Clock::time_point good_until_;
  bool is_looking_ = false;
  std::vector<std::shared_ptr<Exchange>> waiting_;
};

}  // namespace tuplegrid::http
