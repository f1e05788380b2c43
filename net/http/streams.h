#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <unordered_map>

#include "net/http/metrics.h"
#include "net/http/sessions.h"
#include "net/http/transport.h"
#include "net/http/workers.h"
#include "tuplegrid/space.h"

namespace tuplegrid::http {

/// Listeners as Server-Sent Events.
///
/// A stream outlives its connection for a while, and keeps what it sent last, so that a client that
/// returns with Last-Event-ID goes on where it stopped. Its listener runs on the loop, and only
/// while the socket has taken all that came before: what a slow or absent client hasn't read stays
/// in the grid, under the grid's own bounds.
class Streams {
 public:
  struct Wish {
    std::shared_ptr<Session> session;
    Space space;
    Filter filter;
    ListenOptions options;
    /// How long the stream waits for its client to return.
    Duration patience;
  };

  Streams(Transport& transport, Workers& workers, Traffic& traffic);
  ~Streams();

  /// Answers with the stream that the request resumes, or else a new one. Not on the loop.
  void serve(const std::shared_ptr<Exchange>& exchange, Wish wish);

  /// Keeps quiet connections alive, and ends the streams that waited in vain or whose session is
  /// revoked. On the loop.
  void tend();

  std::size_t size() const { return size_; }

 private:
  class Stream;

  void open(const std::shared_ptr<Exchange>& exchange, Wish wish);
  bool resume(const std::shared_ptr<Exchange>& exchange, const Session& session,
              std::string_view last_id);

  Transport& transport_;
  Workers& workers_;
  Traffic& traffic_;
  std::unordered_map<std::string, std::shared_ptr<Stream>> by_token_;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace tuplegrid::http
