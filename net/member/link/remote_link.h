#pragma once

#include <absl/container/btree_map.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "net/member/link/attachment.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// A session with a server. A blocking call borrows direct connections. Heartbeats, streams,
/// callback forms and calls that find the pool empty use a channel to each shard, on a thread of
/// the link's own.
///
/// When any connection fails, all are made anew, and each unanswered request is sent again under
/// its old number, by which the shard knows it (see receipts.h). If the session has ended
/// meanwhile, those requests fail instead, and the link goes on with a new one.
class RemoteLink final : public Link, Attachment::Listener {
 public:
  /// Throws `unavailable`, `protocol` or the server's refusal.
  RemoteLink(const Address& address, const Pass& pass, const GridOptions& options);
  ~RemoteLink() override;

  engine::SessionId session() const override { return session_; }
  RoutePointer route(std::string_view /*group*/) override { return route(); }
  RoutePointer seeded_route(std::string_view /*group*/) override { throw not_a_member(); }
  void seed(std::string_view /*group*/) override { throw not_a_member(); }
  void on_new_session(const std::function<void()>& notify) override;
  void outlast(const std::function<void()>& farewell) override;
  void call(std::span<Call> calls) override;
  void start(ShardId shard, const Request& request, ReplyHandler handler) override;
  engine::Time now() const override { return system_time(); }
  std::unique_ptr<Link> new_session(const GridOptions& options) override;
  void close() override;

 private:
  /// It is an even one, which nobody need own.
  RoutePointer route() const { return {RoutePointer(), route_.load()}; }

  struct Pending {
    ShardId shard;
    Request request;
    ReplyHandler handler;
    /// Whether a call on another connection must not overtake it.
    bool keeps_order = false;
    unsigned times_sent = 0;
    engine::Buffer body{request.body};
  };

  void await_earlier_requests();
  bool call_directly(Attachment& attachment, std::span<Call> calls);
  void call_in_background(std::span<Call> calls, ConnectionPool::Loan* lost);

  // These need the mutex to be held.
  void enqueue(Pending pending);
  void transmit(Pending& pending);
  void pass_on(Pending& pending, const Reply& reply);
  void fail(Pending& pending, const Error& why);
  void fail_where(const std::function<bool(const Pending&)>& test, const Error& why);
  void detach(std::string_view why);

  void on_replies(Attachment& attachment,
                  const std::function<void(const ReplyHandler&)>& read) override;
  void on_lost(Attachment& attachment, std::string_view why) override;

  // These run on the loop.
  void attach(std::shared_ptr<Attachment> attachment);
  void reconnect(Duration pause);
  void beat();

  Approach approach_;
  GridOptions options_;
  std::atomic<engine::SessionId> session_ = 0;
  std::atomic<const Route*> route_ = nullptr;
  std::atomic<std::uint64_t> numbers_ = 1;
  std::atomic<std::size_t> keeping_order_ = 0;
  std::atomic<bool> closing_ = false;
  std::mutex close_mutex_;

  EventLoop loop_;
  Hello hello_;
  bool session_has_ended_ = false;

  std::mutex mutex_;
  /// Null while the connection is lost.
  std::shared_ptr<Attachment> attachment_;
  absl::btree_map<std::uint64_t, Pending> pending_;
  std::uint64_t losses_ = 0;
  std::condition_variable lost_;
  std::optional<Error> outage_;
  engine::Time gives_up_at_{};
  bool has_given_up_ = false;
  std::function<void()> on_new_session_;
};

}  // namespace tuplegrid::net
