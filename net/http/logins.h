#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <string>

#include "net/http/exchange.h"
#include "tuplegrid/server.h"

namespace tuplegrid::http {

/// Finds out whose a request is: by its Basic credentials, or by the cookie that the console got
/// for them, which no script can read. For the loop alone.
class Logins {
 public:
  /// Browsers share a host's cookies among its ports, so the cookie's name has the gateway's.
  Logins(const Server& server, std::string_view url);

  /// Credentials that are good at the moment. Throws `unauthenticated`.
  Credentials identify(const Request& request) const;

  /// These add the response's cookie.
  void log_in(Exchange& exchange);
  void log_out(Exchange& exchange);

 private:
  using Clock = std::chrono::steady_clock;
  struct Ticket {
    Credentials credentials;
    Clock::time_point end;
  };

  std::string token_in(const Request& request) const;
  void set_cookie(Exchange& exchange, std::string_view token, std::chrono::seconds lifetime) const;

  const Server& server_;
  std::string cookie_name_;
  std::map<std::string, Ticket> by_token_;
  /// Oldest first.
  std::map<std::string, std::deque<std::string>> tokens_by_user_;
};

}  // namespace tuplegrid::http
