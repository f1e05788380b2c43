#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/http/exchange.h"

namespace tuplegrid::http {

class Certificate;

/// Speaks HTTP/1.1 on a thread of its own: the loop, which nothing may block.
///
/// A connection is a stranger's until one of its requests has been let in. Strangers are few and
/// get little time, and they have places of their own, so they can't use up those of the others.
class Transport {
 public:
  struct Settings {
    /// With one, it speaks only TLS.
    Certificate* certificate;
    std::size_t max_connections;
    std::size_t max_tuple_bytes;
  };

  /// Listens on "HOST:PORT". Throws `unavailable`, or `invalid_argument` if that isn't loopback
  /// and there is no certificate.
  Transport(const std::string& address, const Settings& settings);
  ~Transport();

  /// Both are called on the loop. A connection's next request is given once the last is answered.
  void start(Receiver receive, std::function<void()> each_second);

  /// Ends the loop after what has been posted so far.
  void stop();

  void post(std::function<void()> task);

  /// "http://HOST:PORT" or the same with https, with the port that was picked.
  const std::string& url() const;
  std::size_t connections() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace tuplegrid::http
