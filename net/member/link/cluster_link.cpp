#include "net/member/link/cluster_link.h"

#include <fmt/format.h>

#include <condition_variable>

#include "net/client/client.h"
#include "net/cluster/router/router.h"
#include "net/member/link/countdown.h"
#include "net/member/server/cluster_member.h"

namespace tuplegrid::net {
namespace {

/// A way into one of this process's own shards. Requests enter it on the sender's thread.
class LocalWire final : public Wire, ReplySink {
 public:
  LocalWire(std::shared_ptr<Member> shards, const Hello& hello, LoginPointer login,
            ReplyHandler on_reply)
      : shards_(std::move(shards)),
        hello_(hello),
        on_reply_(std::move(on_reply)),
        line_(*this, hello.generation, std::move(login)) {}

  void send(const Request& request) override {
    shards_->submit(hello_.shard, {hello_.session, &line_, &line_, line_.login()}, request);
  }

  void close() override {
    if (const auto shard = shards_->shard(hello_.shard).enter()) shard->close(line_);
  }

 private:
  void deliver(const Reply& reply) override { on_reply_(reply); }

  std::shared_ptr<Member> shards_;
  Hello hello_;
  ReplyHandler on_reply_;
  Line line_;
};

/// Drives a Router with real sockets and time, under one mutex.
class ClusterLink final : public Link, Wires {
 public:
  ClusterLink(ClusterAccess access, const GridOptions& options)
      : access_(std::move(access)), options_(options), loop_(options.poll) {
    check_session_timeout(options);
    if (access_.local) limit_tuples(access_.local->max_tuple_bytes());
    Turn turn(*this);
    router_.emplace(static_cast<Wires&>(*this), access_.addresses, options.session_timeout);
    session_ = router_->session();
    if (turn.wait(options.session_timeout, [&] { return router_->is_connected() || refusal(); }) &&
        !refusal())
      return;
    const Error why = refusal().value_or(
        Error(ErrorCode::unavailable,
              fmt::format("no member of the cluster answers: {}", router_->last_trouble())));
    turn.end();
    close();
    throw Error(why);
  }
  ~ClusterLink() override { close(); }

  engine::SessionId session() const override { return session_; }
  engine::Time now() const override { return system_time(); }

  RoutePointer route(std::string_view group) override {
    const std::lock_guard lock(mutex_);
    return router_->routes().of(group);
  }

  std::vector<RoutePointer> routes() override {
    const std::lock_guard lock(mutex_);
    return router_->routes().all();
  }

  RoutePointer seeded_route(std::string_view group) override {
    if (!access_.local) throw not_a_member();
    if (!access_.local->seeds(group))
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("this member doesn't seed the group {}: call seed() on the space first",
                      group));
    const std::lock_guard lock(mutex_);
    return router_->routes().seeded(std::string(group), access_.local->id(),
                                    access_.local->shard_count());
  }

  void seed(std::string_view group) override {
    if (!access_.local) throw not_a_member();
    access_.local->seed(std::string(group));
  }

  void on_new_session(const std::function<void()>& notify) override {
    const std::lock_guard lock(mutex_);
    on_new_session_ = notify;
  }

  void outlast(const std::function<void()>& farewell) override {
    const std::uint64_t before = Turn(*this)->home_losses();
    farewell();
    Turn(*this).wait(std::chrono::hours(24),
                     [&] { return router_->home_losses() != before || !router_->is_connected(); });
  }

  void call(std::span<Call> calls) override {
    Countdown unanswered(calls.size());
    Turn turn(*this);
    if (const std::optional<Error> why = refusal()) {
      for (Call& call : calls) call.answer.error = why;
      return;
    }
    is_in_call_ = true;
    for (Call& call : calls) {
      router_->start(
          call.shard, call.request,
          [&call, &unanswered](const Reply& reply) {
            call.answer.add(reply);
            if (reply.last) unanswered.count_down();
          },
          true);
    }
    is_in_call_ = false;
    turn.end();
    unanswered.wait(options_.poll);
  }

  void start(ShardId shard, const Request& request, ReplyHandler handler) override {
    const Turn turn(*this);
    if (const std::optional<Error> why = refusal(); why && handler) return handler(Reply::of(*why));
    router_->start(shard, request, std::move(handler), false);
  }

  std::unique_ptr<Link> new_session(const GridOptions& options) override {
    std::unique_lock lock(close_mutex_);
    if (is_closed_) throw grid_closed();
    ClusterAccess access = access_;
    lock.unlock();
    // The members that this session began with may all have left.
    std::unique_lock routing(mutex_);
    for (const std::string& address : router_->routes().addresses()) {
      if (!std::ranges::contains(access.addresses, address)) access.addresses.push_back(address);
    }
    routing.unlock();
    return std::make_unique<ClusterLink>(std::move(access), options);
  }

  void close() override {
    const std::lock_guard one_at_a_time(close_mutex_);
    if (std::exchange(is_closed_, true)) return;
    Countdown ended(1);
    Turn(*this)->close([&] { ended.count_down(); });
    ended.wait(no_wait);
    // The wires end on the loop, after the turn that closed them. What the loop posts to itself is
    // queued only when its task returns, so a first round may still come before them.
    Turn(*this).end();
    loop_.run([] {});
    loop_.run([] {});
    loop_.stop();
    access_.keeps.reset();
  }

 private:
  struct LocalReply {
    WireId wire;
    /// Without one, the wire has opened.
    std::optional<Reply> reply;
    std::string body{};
    std::string definition{};
  };

  /// The router, to one thread alone. At its end come the replies of this process's own shards,
  /// which were given with a shard's lock held.
  class Turn {
   public:
    explicit Turn(ClusterLink& link) : link_(link), lock_(link.mutex_) {
      link_.in_turn_ = std::this_thread::get_id();
    }
    ~Turn() { end(); }

    Router* operator->() const { return &link_.router_.value(); }

    void end() {
      if (!lock_) return;
      link_.read_local_replies();
      if (link_.waiters_ > 0) link_.news_.notify_all();
      lock_.unlock();
    }

    template <class Test>
    bool wait(Duration timeout, Test is_ready) {
      link_.read_local_replies();
      ++link_.waiters_;
      const bool is_so = link_.news_.wait_for(lock_, timeout, is_ready);
      --link_.waiters_;
      return is_so;
    }

   private:
    ClusterLink& link_;
    std::unique_lock<std::mutex> lock_;
  };

  /// Why there is no use in waiting for a member.
  std::optional<Error> refusal() {
    if (access_.login && access_.login->is_revoked) return login_revoked();
    // One member may have other users, or another security folder.
    const auto has_refused = [](const auto& item) { return item.second.has_value(); };
    const bool is_final =
        !refusals_.empty() && router_->is_cut_off() && std::ranges::all_of(refusals_, has_refused);
    return is_final ? refusals_.begin()->second : std::nullopt;
  }

  void keep(LocalReply reply) {
    const std::lock_guard lock(local_mutex_);
    local_replies_.push_back(std::move(reply));
    if (local_replies_.size() == 1 && in_turn_ != std::this_thread::get_id())
      loop_.post([this] { const Turn turn(*this); });
  }

  void read_local_replies() {
    while (access_.local) {
      std::unique_lock lock(local_mutex_);
      std::vector<LocalReply> replies = std::exchange(local_replies_, {});
      lock.unlock();
      if (replies.empty()) break;
      for (auto& [wire, reply, body, definition] : replies) {
        if (reply) reply->body = body, reply->definition = definition;
        reply ? router_->on_reply(wire, *reply) : router_->on_open(wire);
      }
    }
    in_turn_ = std::thread::id();
  }

  void open(WireId wire, const std::string& address, const Hello& hello) override {
    const ClusterMember* const local = access_.local.get();
    const bool is_local = local != nullptr && (hello.member != 0 ? hello.member == local->id()
                                                                 : address == local->address());
    if (const std::shared_ptr<Member> shards = is_local ? local->shards(hello.group) : nullptr) {
      wires_[wire] = std::make_shared<LocalWire>(
          shards, hello, access_.login, [this, wire](const Reply& reply) {
            keep({wire, reply, std::string(reply.body), std::string(reply.definition)});
          });
      return keep({wire, std::nullopt});
    }
    refusals_.try_emplace(address);
    Hello keyed = hello;
    keyed.session_key = session_key_;
    wires_[wire] = dial(loop_, address, access_.pass, keyed,
                        {[this, wire, address](const Welcome& welcome) {
                           const Turn turn(*this);
                           limit_tuples(welcome.max_tuple_bytes);
                           refusals_[address].reset();
                           turn->on_open(wire);
                         },
                         [this, wire](const auto& read) {
                           const Turn turn(*this);
                           read([&](const Reply& reply) { turn->on_reply(wire, reply); });
                         },
                         [this, wire, address](const Error& why) {
                           const Turn turn(*this);
                           refusals_[address] = why.code() == ErrorCode::unauthenticated
                                                    ? std::optional(why)
                                                    : std::nullopt;
                           turn->on_lost(wire, why.what());
                           if (const std::optional<Error> refused = refusal())
                             turn->give_up_all(*refused);
                         }});
  }

  void send(WireId wire, const Request& request) override {
    is_in_call_ ? wires_.at(wire)->send_at_once(request) : wires_.at(wire)->send(request);
  }
  void close(WireId wire) override { wires_.extract(wire).mapped()->close(); }

  void wake_at(engine::Time time) override {
    wakes_at_ = time;
    // Posts from different threads can overtake each other, so each looks up the latest time.
    loop_.post([this] { loop_.set_alarm(wakes_at_, [this] { Turn(*this)->tick(); }); });
  }

  engine::SessionId new_session_id() override {
    const Hello hello = access_.pass.new_session();
    session_key_ = hello.session_key;
    return hello.session;
  }
  void on_new_session() override {
    session_ = router_->session();
    if (on_new_session_) on_new_session_();
  }

  ClusterAccess access_;
  GridOptions options_;
  std::atomic<engine::SessionId> session_ = 0;
  std::atomic<engine::Time> wakes_at_{};
  std::mutex close_mutex_;
  bool is_closed_ = false;
  EventLoop loop_;

  std::mutex mutex_;
  std::condition_variable news_;
  unsigned waiters_ = 0;
  bool is_in_call_ = false;
  std::atomic<std::thread::id> in_turn_;
  std::string session_key_;
  /// For each member's address, why the last try failed there if that was the login.
  std::map<std::string, std::optional<Error>> refusals_;
  std::optional<Router> router_;
  std::map<WireId, std::shared_ptr<Wire>> wires_;
  std::function<void()> on_new_session_;

  std::mutex local_mutex_;
  std::vector<LocalReply> local_replies_;
};

}  // namespace

Grid open_cluster(const ClusterAccess& access, const GridOptions& options) {
  return Grid(std::make_shared<Client>(std::make_unique<ClusterLink>(access, options), options));
}

}  // namespace tuplegrid::net
