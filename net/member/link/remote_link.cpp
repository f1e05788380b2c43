#include "net/member/link/remote_link.h"

#include <fmt/format.h>

#include "net/member/link/countdown.h"

namespace tuplegrid::net {
namespace {

using namespace std::chrono_literals;

// A silent connection is given up after half the session's timeout, while there is still a session
// to resume.
constexpr unsigned beats_a_timeout = 8;
constexpr Duration first_pause = 5ms;
constexpr Duration longest_pause = 250ms;

bool may_have_an_effect(Verb verb) {
  return verb == Verb::operate || verb == Verb::commit || verb == Verb::next ||
         verb == Verb::clear || (verb >= Verb::create && verb <= Verb::drop);
}

/// A listener waits for as long as it takes, once its caller has been told that it is listening.
bool is_patient(const Request& request) {
  return (request.verb == Verb::listen || request.verb == Verb::watch_members) &&
         (request.parts_received > 0 || request.timeout == forever);
}

bool is_misrouted(const Request& request, std::size_t shard_count) {
  return request.route != nullptr && request.route->size() != shard_count;
}

bool is_commit(const Call& call) { return call.request.verb == Verb::commit; }

bool says_session_lost(const Call& call) {
  return call.answer.error && call.answer.error->code() == ErrorCode::session_lost;
}

}  // namespace

RemoteLink::RemoteLink(const Address& address, const Pass& pass, const GridOptions& options)
    : approach_{address, pass, options.poll, options.session_timeout},
      options_(options),
      loop_(options.poll),
      hello_(pass.new_session()) {
  check_session_timeout(options);
  auto first = std::make_shared<Attachment>(approach_, hello_, options.session_timeout);
  approach_.patience = std::min<Duration>(options.session_timeout / 4, 2s);
  loop_.run([&] { attach(std::move(first)); });
}

RemoteLink::~RemoteLink() { close(); }

std::unique_ptr<Link> RemoteLink::new_session(const GridOptions& options) {
  if (closing_) throw grid_closed();
  return std::make_unique<RemoteLink>(approach_.address, approach_.pass, options);
}

void RemoteLink::on_new_session(const std::function<void()>& notify) {
  const std::lock_guard lock(mutex_);
  on_new_session_ = notify;
}

void RemoteLink::outlast(const std::function<void()>& farewell) {
  std::unique_lock lock(mutex_);
  const std::uint64_t before = losses_;
  lock.unlock();
  farewell();
  lock.lock();
  lost_.wait(lock, [&] { return losses_ != before || !attachment_; });
}

void RemoteLink::call(std::span<Call> calls) {
  if (closing_) {
    for (Call& call : calls) call.answer.error = grid_closed();
    return;
  }
  if (keeping_order_ > 0 && std::ranges::any_of(calls, is_commit)) await_earlier_requests();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Attachment> attachment = keeping_order_ == 0 ? attachment_ : nullptr;
  lock.unlock();
  if (attachment && call_directly(*attachment, calls)) return;
  for (Call& call : calls) call.request.number = ++numbers_;
  call_in_background(calls, nullptr);
}

// A commit goes to one shard and writes on others, where it could overtake what is on its way.
void RemoteLink::await_earlier_requests() {
  std::vector<Call> beats = to_each_shard({.verb = Verb::heartbeat, .route = route()});
  if (beats.size() > 1) call(beats);
}

bool RemoteLink::call_directly(Attachment& attachment, std::span<Call> calls) {
  const auto misrouted = [&](const Call& call) {
    return is_misrouted(call.request, attachment.shard_count());
  };
  if (std::ranges::any_of(calls, misrouted)) return false;
  ConnectionPool::Loan loan(attachment.pool());
  if (!loan.cover(calls)) return false;
  std::uint64_t number = numbers_.fetch_add(calls.size());
  for (Call& call : calls) call.request.number = ++number;
  try {
    loan.exchange(calls);
    if (std::ranges::any_of(calls, says_session_lost) && !closing_) {
      on_lost(attachment, "its session has ended");
    }
  } catch (const Error& error) {
    on_lost(attachment, error.what());
    call_in_background(calls, &loan);
  }
  return true;
}

// Calls that were under way on a lost loan must be pending before it ends: reconnecting waits for
// it.
void RemoteLink::call_in_background(std::span<Call> calls, ConnectionPool::Loan* lost) {
  const auto is_unanswered = [](const Call& call) { return call.request.number != 0; };
  Countdown unanswered(std::ranges::count_if(calls, is_unanswered));
  std::unique_lock lock(mutex_);
  for (Call& call : calls) {
    if (!is_unanswered(call)) continue;
    call.request.parts_received = call.answer.parts;
    const auto handler = [&](const Reply& reply) {
      call.answer.add(reply);
      if (reply.last) unanswered.count_down();
    };
    enqueue({.shard = call.shard,
             .request = call.request,
             .handler = handler,
             .times_sent = lost != nullptr ? 1U : 0U});
  }
  lock.unlock();
  if (lost != nullptr) lost->end();
  unanswered.wait(options_.poll);
}

void RemoteLink::start(ShardId shard, const Request& request, ReplyHandler handler) {
  if (closing_) return handler ? handler(Reply::of(grid_closed())) : void();
  Pending pending{shard, request, std::move(handler), request.verb == Verb::operate};
  const std::lock_guard lock(mutex_);
  pending.request.number = ++numbers_;
  enqueue(std::move(pending));
}

void RemoteLink::enqueue(Pending pending) {
  if (pending.keeps_order) ++keeping_order_;
  if (attachment_ && is_misrouted(pending.request, route_.load()->size()))
    return fail(pending, session_lost());
  if (!attachment_ && (closing_ || (has_given_up_ && !is_patient(pending.request)))) {
    return fail(pending, outage_.value_or(grid_closed()));
  }
  if (attachment_) transmit(pending);
  const std::uint64_t number = pending.request.number;
  pending_.emplace(number, std::move(pending));
}

void RemoteLink::transmit(Pending& pending) {
  pending.request.body = pending.body.view();
  ++pending.times_sent;
  attachment_->send(pending.shard, pending.request);
}

void RemoteLink::pass_on(Pending& pending, const Reply& reply) {
  ++pending.request.parts_received;
  if (reply.last && pending.keeps_order) --keeping_order_;
  if (pending.handler) pending.handler(reply);
}

void RemoteLink::fail(Pending& pending, const Error& why) {
  const bool is_in_doubt = pending.times_sent > 0 && may_have_an_effect(pending.request.verb);
  pass_on(pending, Reply::of(is_in_doubt ? outcome_unknown(why) : why));
}

void RemoteLink::fail_where(const std::function<bool(const Pending&)>& test, const Error& why) {
  for (auto at = pending_.begin(); at != pending_.end();) {
    if (!test(at->second)) {
      ++at;
      continue;
    }
    fail(at->second, why);
    at = pending_.erase(at);
  }
}

void RemoteLink::on_replies(Attachment& attachment,
                            const std::function<void(const ReplyHandler&)>& read) {
  const std::lock_guard lock(mutex_);
  // What comes late on a lost attachment is asked for again. It stays unread, or it would be
  // acknowledged, and the shard would forget that it has done the request.
  if (&attachment != attachment_.get()) return;
  std::optional<Error> trouble;
  read([&](const Reply& reply) {
    const auto found = pending_.find(reply.number);
    const bool is_lost = reply.error == ErrorCode::session_lost;
    // A closing link ends its own session, and other shards' last replies may still be coming.
    if (is_lost ? !closing_ : reply.failed() && found == pending_.end()) trouble = reply.to_error();
    if (found == pending_.end()) return;
    // The refusal of a repeated request says nothing of what came of the first.
    is_lost && found->second.times_sent > 1 ? fail(found->second, reply.to_error())
                                            : pass_on(found->second, reply);
    if (reply.last) pending_.erase(found);
  });
  if (trouble) detach(trouble->what());
}

void RemoteLink::on_lost(Attachment& attachment, std::string_view why) {
  const std::lock_guard lock(mutex_);
  if (&attachment == attachment_.get()) detach(why);
}

void RemoteLink::detach(std::string_view why) {
  outage_.emplace(ErrorCode::unavailable, fmt::format("the connection to {} is lost: {}",
                                                      approach_.address.to_string(), why));
  gives_up_at_ = now() + options_.session_timeout;
  const std::shared_ptr<Attachment> lost = std::move(attachment_);
  lost->pool().shut();
  ++losses_;
  lost_.notify_all();
  for (auto& [number, pending] : pending_) {
    if (pending.request.verb != Verb::listen) continue;
    pending.handler({.last = false, .count = static_cast<std::uint64_t>(PageMark::stale)});
  }
  if (closing_) fail_where([](const Pending&) { return true; }, *outage_);
  loop_.post([this, lost] {
    lost->close();
    lost->pool().await_return();
    reconnect(first_pause);
  });
}

void RemoteLink::reconnect(Duration pause) {
  std::optional<Error> refusal;
  while (!closing_) {
    try {
      ++hello_.generation;
      if (session_has_ended_) hello_ = approach_.pass.new_session();
      return attach(std::make_shared<Attachment>(approach_, hello_, options_.session_timeout));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::unauthenticated) refusal = error;
      if (error.code() != ErrorCode::session_lost || std::exchange(session_has_ended_, true)) break;
    }
  }
  if (closing_) return;
  loop_.set_alarm(now() + pause, [this, pause] { reconnect(std::min(2 * pause, longest_pause)); });
  const std::lock_guard lock(mutex_);
  if (refusal) outage_ = refusal;
  if (!refusal && (has_given_up_ || now() < gives_up_at_)) return;
  // A request that is given up, such as the end of a lock, never arrives. So the session must end.
  has_given_up_ = session_has_ended_ = true;
  fail_where([&](const Pending& pending) { return refusal || !is_patient(pending.request); },
             outage_.value_or(grid_closed()));
}

void RemoteLink::attach(std::shared_ptr<Attachment> attachment) {
  attachment->start(loop_, *this);
  loop_.set_alarm(now() + options_.session_timeout / beats_a_timeout, [this] { beat(); });
  const std::lock_guard lock(mutex_);
  attachment_ = std::move(attachment);
  session_ = attachment_->session();
  limit_tuples(attachment_->max_tuple_bytes());
  route_ = Route::even(attachment_->shard_count()).get();
  has_given_up_ = false;
  if (std::exchange(session_has_ended_, false)) {
    const auto is_void = [&](const Pending& pending) {
      return pending.times_sent > 0 || is_misrouted(pending.request, route_.load()->size());
    };
    fail_where(is_void, session_lost());
    if (on_new_session_) on_new_session_();
  }
  for (auto& [number, pending] : pending_) transmit(pending);
  for (ShardId shard = 0; hello_.generation > 0 && shard < route_.load()->size(); ++shard) {
    attachment_->send(shard, {.verb = Verb::resumed, .count = numbers_});
  }
}

void RemoteLink::beat() {
  const std::lock_guard lock(mutex_);
  if (!attachment_) return;
  if (attachment_->beat() >= beats_a_timeout / 2) return detach("it is silent");
  loop_.set_alarm(now() + options_.session_timeout / beats_a_timeout, [this] { beat(); });
}

void RemoteLink::close() {
  const std::lock_guard one_at_a_time(close_mutex_);
  if (closing_.exchange(true)) return;
  std::vector<Call> calls = to_each_shard({.verb = Verb::end_session, .route = route()});
  for (Call& call : calls) call.request.number = ++numbers_;
  call_in_background(calls, nullptr);

  // The server has answered every call by now, and an entry that it gave must not be cut off.
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Attachment> attachment = attachment_;
  lock.unlock();
  if (attachment) attachment->pool().await_return();
  loop_.run([&] {
    std::unique_lock last(mutex_);
    const std::shared_ptr<Attachment> ending = std::move(attachment_);
    outage_.reset();
    lost_.notify_all();
    fail_where([](const Pending&) { return true; }, grid_closed());
    last.unlock();
    if (!ending) return;
    ending->pool().shut();
    ending->close();
  });
  loop_.stop();
}

}  // namespace tuplegrid::net
