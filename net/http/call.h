#pragma once

#include <memory>
#include <string>

#include "net/http/input.h"
#include "net/http/logins.h"
#include "net/http/metrics.h"
#include "net/http/output.h"
#include "net/http/readiness.h"
#include "net/http/sessions.h"
#include "net/http/streams.h"
#include "net/http/transport.h"
#include "net/http/workers.h"
#include "tuplegrid/server.h"

namespace tuplegrid::http {

/// What all requests share.
struct Services {
  const Server& server;
  Transport& transport;
  Sessions sessions{server};
  /// Empty if the server has no users.
  std::optional<Logins> logins{};
  Traffic traffic{};
  /// Waits have threads of their own, so that they never hold up the put that would end them.
  Workers workers{16, Workers::Excess::waits};
  Workers waiters{std::min<std::size_t>(1000, affordable_threads()), Workers::Excess::is_refused};
  Streams streams{transport, workers, traffic};
  Readiness readiness{server, sessions.unrestricted()->grid, transport, workers};
};

inline constexpr std::chrono::hours longest_wait(1);

/// An admitted request for a known route. Its handler runs on a worker, so it may block, and it
/// answers once, now or later. What it throws is the answer.
struct Call {
  Services& services;
  std::shared_ptr<Exchange> exchange;
  /// What stood for the braces in the route's path, still percent-encoded.
  std::vector<std::string_view> captures{};
  Options options{};
  std::shared_ptr<Session> session{};

  const std::string& body() const { return exchange->request.body; }
  const Grid& grid() const { return session->grid; }
  std::string subject() const { return percent_decode(captures.front()); }
  Space space() const { return grid().space(subject()); }
  Duration timeout() const {
    return options.milliseconds("timeout_ms", no_wait, longest_wait).value_or(no_wait);
  }

  /// Has one of the waiters go on with the request, if that has a timeout.
  void run_where_it_may_wait(void (*handle)(const Call&)) const {
    if (timeout() == no_wait) return handle(*this);
    services.waiters.post(
        [call = *this, handle] { attempt(*call.exchange, [&] { handle(call); }); });
  }

  void answer(const Tuple& members) const { exchange->respond({200, to_json(members) + '\n'}); }
  void answer_nothing() const { exchange->respond({204}); }
};

}  // namespace tuplegrid::http
