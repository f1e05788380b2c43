#include "net/member/link/embedded_link.h"

#include <absl/container/inlined_vector.h>

#include "net/client/client.h"
#include "net/member/link/countdown.h"

namespace tuplegrid::net {
namespace {

class AnswerSink final : public ReplySink {
 public:
  AnswerSink(Answer& answer, Countdown& unanswered) : answer_(&answer), unanswered_(&unanswered) {}

  void deliver(const Reply& reply) override {
    answer_->add(reply);
    if (reply.last) unanswered_->count_down();
  }

 private:
  Answer* answer_;
  Countdown* unanswered_;
};

/// Owns itself until its last reply.
class HandlerSink final : public ReplySink {
 public:
  explicit HandlerSink(ReplyHandler handler) : handler_(std::move(handler)) {}

  void deliver(const Reply& reply) override {
    handler_(reply);
    if (reply.last) delete this;
  }

 private:
  ReplyHandler handler_;
};

class EmbeddedLink final : public Link {
 public:
  EmbeddedLink(std::shared_ptr<Member> member, Duration poll, LoginPointer login)
      : member_(member->shared_from_this()),
        keeps_running_(std::move(member)),
        poll_(poll),
        login_(std::move(login)) {
    limit_tuples(member_->max_tuple_bytes());
    std::vector<Call> calls =
        to_each_shard({.verb = Verb::open_session, .timeout = forever, .route = route_});
    submit(calls);
  }

  engine::SessionId session() const override { return session_; }
  RoutePointer route(std::string_view /*group*/) override { return route_; }
  RoutePointer seeded_route(std::string_view /*group*/) override { return route_; }
  void seed(std::string_view /*group*/) override {}
  engine::Time now() const override { return system_time(); }

  void call(std::span<Call> calls) override {
    const bool was_open = !closed_;
    if (was_open) submit(calls);
    // A call that loses the race with `close` is told by the shard that its session is unknown.
    for (Call& call : calls) {
      if (!was_open || (call.answer.error && closed_)) call.answer.error = grid_closed();
    }
  }

  void start(ShardId shard, const Request& request, ReplyHandler handler) override {
    if (closed_) return handler ? handler(Reply::of(grid_closed())) : void();
    member_->submit(
        shard,
        {session_, handler ? new HandlerSink(std::move(handler)) : nullptr, nullptr, login_.get()},
        request);
  }

  std::unique_ptr<Link> new_session(const GridOptions& options) override {
    const std::lock_guard lock(mutex_);
    if (closed_) throw grid_closed();
    return std::make_unique<EmbeddedLink>(keeps_running_, options.poll, login_);
  }

  void close() override {
    const std::lock_guard lock(mutex_);
    if (closed_.exchange(true)) return;
    std::vector<Call> calls = to_each_shard({.verb = Verb::end_session, .route = route_});
    submit(calls);
    keeps_running_.reset();
  }

 private:
  void submit(std::span<Call> calls) {
    Countdown unanswered(calls.size());
    absl::InlinedVector<AnswerSink, 4> sinks;
    sinks.reserve(calls.size());
    for (Call& call : calls) {
      member_->submit(
          call.shard,
          {session_, &sinks.emplace_back(call.answer, unanswered), nullptr, login_.get()},
          call.request);
    }
    unanswered.wait(poll_);
  }

  std::shared_ptr<Member> member_;
  std::shared_ptr<Member> keeps_running_;
  Duration poll_;
  LoginPointer login_;
  const RoutePointer route_ = Route::even(member_->shard_count());
  engine::SessionId session_ = random_id();
  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
};

}  // namespace

Grid open_embedded(std::shared_ptr<Member> member, const GridOptions& options, LoginPointer login) {
  auto link = std::make_unique<EmbeddedLink>(std::move(member), options.poll, std::move(login));
  return Grid(std::make_shared<Client>(std::move(link), options));
}

}  // namespace tuplegrid::net

namespace tuplegrid {

Grid Grid::in_memory(const MemberOptions& member, const GridOptions& options) {
  return open_embedded(net::Member::start({member}), options);
}

Grid Grid::open(const std::filesystem::path& folder, const MemberOptions& member,
                const GridOptions& options) {
  return open_embedded(net::Member::start({member, no_wait, {{folder, options.log}}}), options);
}

}  // namespace tuplegrid
