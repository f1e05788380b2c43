#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "net/member/channel.h"
#include "net/member/connection_pool.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// A session with a server. A blocking call borrows direct connections. Heartbeats, streams,
/// callback forms and calls that find the pool empty use a channel to each shard, on a thread of
/// the link's own. When any connection fails, so does the link, for good.
class RemoteLink final : public Link {
 public:
  /// Throws `unavailable` or `protocol`.
  RemoteLink(const Address& address, const GridOptions& options);
  ~RemoteLink() override;

  std::size_t shard_count() const override { return channels_.size(); }
  void call(std::span<Call> calls) override;
  void start(ShardId shard, const Request& request, ReplyHandler handler) override;
  engine::Time now() const override { return system_time(); }
  std::unique_ptr<Link> new_session(const GridOptions& options) override;
  void close() override;

 private:
  class ShardChannel;
  struct Pending {
    Verb verb;
    bool keeps_order;
    ReplyHandler handler;
  };

  bool call_directly(std::span<Call> calls);
  void call_in_background(std::span<Call> calls);
  void send(ShardId shard, Request request, bool keeps_order, ReplyHandler handler);
  void on_reply(const Reply& reply);
  void beat();
  void lose_connection(std::string_view why);
  void fail(const Error& error);

  /// What a request that was sent, and has no answer, is told after a failure.
  Error fate_of(Verb verb) const;

  Address address_;
  GridOptions options_;
  std::optional<ConnectionPool> pool_;
  std::atomic<std::uint64_t> numbers_ = 1;
  /// Operations on the channels, which a call on another connection would overtake.
  std::atomic<std::size_t> operating_ = 0;
  std::atomic<bool> closing_ = false;

  std::mutex close_mutex_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::uint64_t, Pending> pending_;
  std::optional<Error> failure_;

  EventLoop loop_;
  std::vector<std::shared_ptr<ShardChannel>> channels_;
};

}  // namespace tuplegrid::net
