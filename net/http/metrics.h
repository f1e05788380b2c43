#pragma once

#include <map>
#include <mutex>
#include <string_view>

#include "net/http/exchange.h"
#include "tuplegrid/statistics.h"

namespace tuplegrid::http {

/// What the gateway counts of its own work. Thread-safe.
class Traffic {
 public:
  struct OfRoute {
    std::map<std::uint16_t, std::uint64_t> by_status;
    Histogram latency;
  };
  struct Totals {
    /// By method and path. Both are empty for files, and for requests that reached no route.
    std::map<std::pair<std::string_view, std::string_view>, OfRoute> routes;
    Histogram event_lag;
  };

  /// Counts the exchange, and times it from now until its response begins. The names must last.
  void follow(Exchange& exchange, std::string_view method, std::string_view path);
  void note_event_lag(Duration lag);

  Totals totals() const;

 private:
  mutable std::mutex mutex_;
  Totals totals_;
};

}  // namespace tuplegrid::http
