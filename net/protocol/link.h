#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/value/buffer.h"
#include "net/protocol/message.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

/// All the replies to one request, joined.
struct Answer {
  std::optional<Error> error;
  std::uint64_t count = 0;
  engine::Buffer body;
  std::string definition;
  std::uint64_t parts = 0;

  void add(const Reply& reply) {
    ++parts;
    if (!reply.definition.empty()) definition = reply.definition;
    if (reply.failed()) {
      error = reply.to_error();
    } else {
      count = reply.count;
      body.append(reply.body);
    }
  }

  void clear() {
    parts = 0;
    error.reset();
    body.clear();
    definition.clear();
  }
};

struct Call {
  ShardId shard = 0;
  Request request{};
  Answer answer{};
};

inline std::vector<Call> to_each_shard(const Request& request) {
  std::vector<Call> calls(request.route->size());
  for (std::size_t shard = 0; shard < calls.size(); ++shard) {
    calls[shard].shard = shard;
    calls[shard].request = request;
  }
  return calls;
}

inline std::vector<Call> to_each_shard(Request request, std::span<const RoutePointer> routes) {
  std::vector<Call> calls;
  for (const RoutePointer& route : routes) {
    request.route = route;
    for (Call& call : to_each_shard(request)) calls.push_back(std::move(call));
  }
  return calls;
}

inline void throw_first_error(std::span<const Call> calls) {
  for (const Call& call : calls) {
    if (call.answer.error) throw Error(*call.answer.error);
  }
}

inline void check_session_timeout(const GridOptions& options) {
  if (options.session_timeout < std::chrono::milliseconds(100) ||
      options.session_timeout > std::chrono::hours(1))
    throw Error(ErrorCode::invalid_argument, "the session timeout is from 100 ms to an hour");
}

inline Error not_a_member() {
  return {ErrorCode::invalid_argument,
          "this process is only a client, and holds no entries: join the cluster to seed a space"};
}

/// Throws the first error but `moved`, and tells whether there is such a one.
inline bool throw_unless_moved(std::span<const Call> calls) {
  bool has_moved = false;
  for (const Call& call : calls) {
    if (!call.answer.error) continue;
    if (call.answer.error->code() != ErrorCode::moved) throw Error(*call.answer.error);
    has_moved = true;
  }
  return has_moved;
}

/// Is given each reply to a request, on any thread and with a lock held: it must not use the link,
/// not even by ending a handle.
using ReplyHandler = std::function<void(const Reply&)>;

/// One session's way to the shards of a grid, in this process or over a network. Every request
/// ends in a last reply; where the link fails, it makes one up. Thread-safe.
///
/// A shard gets one thread's requests in the order sent, except that a `call` may overtake what
/// was sent with `start` and is not an `operate`.
class Link {
 public:
  virtual ~Link() = default;

  /// It changes when the session is lost.
  virtual engine::SessionId session() const = 0;

  /// Operations by key and commits reach their partitions however those move, and so does a
  /// listener once it is synced. Any other request that a route has misled is answered with
  /// `moved`, or with `session_lost` if its server has come back with other shards.
  virtual RoutePointer route(std::string_view group) = 0;

  /// The routes of all groups of a cluster that have ever had a seeder, or the one of a single
  /// member.
  virtual std::vector<RoutePointer> routes() { return {route(default_group)}; }

  /// The route to this process's own shards. Throws `invalid_argument` if it doesn't seed the
  /// group.
  virtual RoutePointer seeded_route(std::string_view group) = 0;
  virtual void seed(std::string_view group) = 0;

  /// Is called before the client blocks until `is_ready`, which a simulation must know of. Gives
  /// what is left of the timeout.
  virtual Duration will_wait(const std::function<bool()>& /*is_ready*/, Duration timeout) {
    return timeout;
  }

  /// Sets what is called, with a lock held, once the link has begun a new session by itself.
  virtual void on_new_session(const std::function<void()>& /*notify*/) {}

  /// Calls `farewell`, and waits until the connection, if there is one, has been lost since.
  virtual void outlast(const std::function<void()>& farewell) { farewell(); }

  /// Sends the requests, and returns once each has its whole answer.
  virtual void call(std::span<Call> calls) = 0;

  /// Sends the request and returns. Without a handler, no reply is wanted.
  virtual void start(ShardId shard, const Request& request, ReplyHandler handler) = 0;

  virtual engine::Time now() const = 0;

  virtual std::unique_ptr<Link> new_session(const GridOptions& options) = 0;

  /// Ends the session. When it returns, every handler has had its last reply and is gone.
  virtual void close() = 0;

  /// The grid's limit, so that what is past it needn't be sent.
  std::size_t max_tuple_bytes() const { return max_tuple_bytes_.load(std::memory_order_relaxed); }

 protected:
  void limit_tuples(std::size_t bytes) { max_tuple_bytes_ = bytes; }

 private:
  std::atomic<std::size_t> max_tuple_bytes_ = default_max_tuple_bytes;
};

}  // namespace tuplegrid::net
