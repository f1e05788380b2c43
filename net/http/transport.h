#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "net/http/exchange.h"

namespace tuplegrid::http {

/// Speaks HTTP/1.1 on a thread of its own: the loop, which nothing may block.
class Transport {
 public:
  using Receiver = std::function<void(const std::shared_ptr<Exchange>&)>;

  /// Listens on "HOST:PORT". Throws `unavailable`, or `invalid_argument` if that isn't loopback.
  Transport(const std::string& address, std::size_t max_connections);
  ~Transport();

  /// Both are called on the loop. A connection's next request is given once the last is answered.
  void start(Receiver receive, std::function<void()> each_second);

  /// Ends the loop after what has been posted so far.
  void stop();

  void post(std::function<void()> task);

  /// "http://HOST:PORT", with the port that was picked.
  const std::string& url() const;
  std::size_t connections() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace tuplegrid::http
