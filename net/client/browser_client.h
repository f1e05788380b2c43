#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "net/client/bookmarks.h"
#include "net/client/space_client.h"
#include "net/protocol/bodies.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// One browser over all shards.
///
/// With one shard, a call is one request, which waits there. With several, no request that can
/// take ever waits, since two shards might then both deliver: the call asks those that have
/// something, and if none has, it waits to be woken by any and asks again.
///
/// In a cluster it is opened anew on all shards whenever one says `moved`.
class BrowserClient {
 public:
  using Receiver = std::function<void(const Outcome&)>;

  BrowserClient(std::shared_ptr<SpaceClient> space, browser::BrowserKind kind, const Filter& filter,
                const BrowserOptions& options);
  ~BrowserClient();

  const std::shared_ptr<SpaceClient>& space() const { return space_; }
  Duration timeout() const { return timeout_; }

  /// Hands over up to `limit` deliveries.
  void next(std::size_t limit, Duration timeout, const Receiver& receive);

  void close();

 private:
  class Haul;

  void open();
  bool goes_on_after(const Error& error) const;
  void receive(Haul& haul, ShardId shard, const Outcome& outcome);
  void note(Haul& haul, const Call& call);
  void gather(Haul& haul, Duration timeout);
  Request request(Verb verb) const;
  void take_in_turn(Haul& haul, Duration timeout);
  void take_in_order(Haul& haul);
  bool await(Duration timeout);

  std::shared_ptr<SpaceClient> space_;
  Selection selection_;
  Distribution distribution_;
  /// Where it was opened. `close` reads the handle and the route under the mutex.
  std::mutex mutex_;
  HandleId handle_ = 0;
  RoutePointer route_;
  engine::SessionId session_ = 0;
  /// Only in a cluster, and only if its shards' state is more than they can find again.
  std::optional<Bookmarks> bookmarks_;
  bool must_reopen_ = false;
  bool reopens_;
  bool locks_;
  bool ordered_;
  bool never_waits_;
  Duration timeout_;
  ShardId next_shard_ = 0;
  Call call_;
  /// Entries may have been taken and lost in a call that had others to return.
  std::optional<Error> untold_loss_;
  std::atomic<bool> closed_ = false;
};

}  // namespace tuplegrid::net
