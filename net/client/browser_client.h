#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "net/client/space_client.h"
#include "net/protocol/bodies.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// One browser over all shards.
///
/// With one shard, a call is one request, which waits there. With several, no request that can
/// take ever waits, since two shards might then both deliver: the call asks those that have
/// something, and if none has, it waits to be woken by any and asks again.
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
  void gather(Haul& haul, Duration timeout);
  Request request(Verb verb) const;
  void take_in_turn(Haul& haul, Duration timeout);
  void take_in_order(Haul& haul);
  bool await(Duration timeout);

  std::shared_ptr<SpaceClient> space_;
  std::atomic<HandleId> handle_;
  engine::Buffer selection_;
  /// Where it was opened.
  engine::SessionId session_ = 0;
  std::size_t shard_count_ = 0;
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
