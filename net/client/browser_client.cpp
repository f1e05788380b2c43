#include "net/client/browser_client.h"

#include <algorithm>
#include <condition_variable>

#include "net/client/held_lock.h"

namespace tuplegrid::net {

/// What one call has got so far.
class BrowserClient::Haul {
 public:
  Haul(std::size_t limit, const Receiver& receive) : limit_(limit), receive_(receive) {}

  bool empty() const { return count_ == 0; }
  const std::optional<Error>& error() const { return error_; }
  std::size_t room() const { return std::min(limit_ - count_, max_delivery); }

  void add(const Outcome& outcome) {
    receive_(outcome);
    ++count_;
  }

  /// Whether a shard gave something that wasn't wanted, and so may have more.
  bool has_skipped() const { return has_skipped_; }
  void skip() { has_skipped_ = true; }

  void note(const Answer& answer) {
    // A move is soon mended, and must not hide that something may be lost.
    if (!error_ || (answer.error && error_->code() == ErrorCode::moved)) error_ = answer.error;
  }

 private:
  std::size_t limit_;
  const Receiver& receive_;
  std::size_t count_ = 0;
  bool has_skipped_ = false;
  std::optional<Error> error_;
};

BrowserClient::BrowserClient(std::shared_ptr<SpaceClient> space, browser::BrowserKind kind,
                             const Filter& filter, const BrowserOptions& options)
    : space_(std::move(space)),
      selection_{
          .filter = filter,
          .order_by = options.order_by,
          .kind = kind,
          .scope = options.scope,
          .limit = static_cast<std::uint64_t>(positive(options.lease.value_or(forever)).count())},
      distribution_(options.distribution),
      reopens_(kind != browser::BrowserKind::get && options.scope == TimeScope::all),
      locks_(kind == browser::BrowserKind::lock),
      ordered_(!options.order_by.empty()),
      never_waits_(options.scope == TimeScope::snapshot),
      timeout_(options.timeout) {
  open();
}

void BrowserClient::open() {
  if (route_ != nullptr) space_->close_handle(handle_, route_);
  if (bookmarks_) selection_.bookmarks = bookmarks_->marks();
  const std::vector<Call> calls =
      space_->open_on_each(Verb::open_browser, selection_.encode().view(), distribution_);
  const std::lock_guard lock(mutex_);
  handle_ = calls[0].request.handle;
  route_ = calls[0].request.route;
  if (closed_) space_->close_handle(handle_, route_);
  session_ = space_->link().session();
  must_reopen_ = false;
  next_shard_ = shard_of(space_->next_partition(), route_->size());
  if (!bookmarks_ && route_->is_of_cluster() && !route_->is_seeded && !reopens_)
    bookmarks_.emplace(selection_.kind, selection_.scope);
  if (bookmarks_) bookmarks_->opened(calls);
}

Request BrowserClient::request(Verb verb) const {
  Request made = space_->request(verb, handle_, route_);
  made.only_reads = selection_.kind == browser::BrowserKind::get;
  return made;
}

BrowserClient::~BrowserClient() { close(); }

void BrowserClient::close() {
  const std::lock_guard lock(mutex_);
  if (!closed_.exchange(true)) space_->close_handle(handle_, route_);
}

void BrowserClient::next(std::size_t limit, Duration timeout, const Receiver& receive) {
  if (never_waits_ || timeout < no_wait) timeout = no_wait;
  if (closed_ || limit == 0) return;
  if (untold_loss_) throw Error(*std::exchange(untold_loss_, std::nullopt));
  const bool is_timed = timeout != no_wait && timeout != forever;
  const engine::Time deadline = is_timed ? engine::after(space_->link().now(), timeout) : timeout;
  for (bool is_again = false;; is_again = true) {
    if (session_ != space_->link().session())
      reopens_ ? void(must_reopen_ = true) : throw session_lost();
    is_again |= must_reopen_;
    try {
      if (must_reopen_) open();
    } catch (const Error&) {
      if (closed_) return;
      throw;
    }
    if (is_again && is_timed) timeout = std::max(deadline - space_->link().now(), no_wait);
    Haul haul(limit, receive);
    gather(haul, timeout);
    const std::optional<Error> error = space_->client().explain_ended_handle(haul.error());
    if (closed_ || (!error && (!haul.empty() || !haul.has_skipped()))) return;
    must_reopen_ = error && goes_on_after(*error);
    if (!haul.empty()) {
      // What was taken must reach the caller. The next call meets any other error again.
      if (error && error->code() == ErrorCode::outcome_unknown && !must_reopen_)
        untold_loss_ = error;
      return;
    }
    if (error && !must_reopen_) throw Error(*error);
  }
}

void BrowserClient::receive(Haul& haul, ShardId shard, const Outcome& outcome) {
  if (!outcome.entry.row) return;
  if (!bookmarks_ || bookmarks_->is_news(shard, outcome, *space_->schema()))
    return haul.add(outcome);
  haul.skip();
  if (!locks_) return;
  try {
    HeldLock::grant(space_, outcome).release();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The lock has ended some other way, and what was taken with it must still be returned.
  }
}

void BrowserClient::note(Haul& haul, const Call& call) {
  haul.note(call.answer);
  if (bookmarks_ && !call.answer.error) bookmarks_->advance(*route_, call.shard, call.answer.count);
}

// A lock that was given but never arrived has ended with its session, so nothing is lost with it.
bool BrowserClient::goes_on_after(const Error& error) const {
  // A SEEDED browser has no bookmarks, so only one that may return anything again can go on.
  if (error.code() == ErrorCode::moved)
    return !route_->is_seeded || selection_.scope == TimeScope::all;
  return reopens_ && (error.code() == ErrorCode::session_lost ||
                      (locks_ && error.code() == ErrorCode::outcome_unknown));
}

void BrowserClient::gather(Haul& haul, Duration timeout) {
  if (route_->size() == 1) return take_in_turn(haul, timeout);
  const engine::Time deadline = engine::after(space_->link().now(), timeout);
  for (bool again = true; again;) {
    ordered_ ? take_in_order(haul) : take_in_turn(haul, no_wait);
    const Duration left = deadline == engine::never ? forever : deadline - space_->link().now();
    again = haul.empty() && !haul.has_skipped() && !haul.error() && !closed_ && left > no_wait &&
            await(left);
  }
}

void BrowserClient::take_in_turn(Haul& haul, Duration timeout) {
  for (std::size_t asked = 0; asked < route_->size() && haul.room() > 0 && !haul.error(); ++asked) {
    call_.shard = std::exchange(next_shard_, (next_shard_ + 1) % route_->size());
    call_.request = request(Verb::next);
    call_.request.count = haul.room();
    call_.request.timeout = timeout;
    call_.answer.clear();
    space_->call({&call_, 1});
    for (engine::Reader reader(call_.answer.body.view()); !reader.empty();) {
      receive(haul, call_.shard, Outcome::read(reader));
    }
    note(haul, call_);
  }
}

// Each shard shows its best ranks, and is then asked for those of them that are best overall. An
// entry that stays available was shown, and so is either returned or outranked by all that are.
void BrowserClient::take_in_order(Haul& haul) {
  while (haul.empty() && !haul.error()) {
    std::vector<Call> peeks = to_each_shard(request(Verb::peek));
    for (Call& peek : peeks) peek.request.count = haul.room();
    space_->call(peeks);
    std::vector<std::pair<std::string_view, ShardId>> ranks;
    for (const Call& peek : peeks) {
      haul.note(peek.answer);
      for (engine::Reader reader(peek.answer.body.view()); !reader.empty();) {
        ranks.emplace_back(reader.take_sized(), peek.shard);
      }
    }
    if (ranks.empty() || haul.error()) return;
    std::ranges::sort(ranks);
    ranks.resize(std::min(ranks.size(), haul.room()));

    std::vector<engine::Buffer> wanted(route_->size());
    for (const auto& [rank, shard] : ranks) wanted[shard].append_sized(rank);
    std::vector<Call> takes = to_each_shard(request(Verb::next));
    for (Call& take : takes) take.request.body = wanted[take.shard].view();
    std::erase_if(takes, [](const Call& take) { return take.request.body.empty(); });
    space_->call(takes);

    std::vector<engine::Reader> outcomes(route_->size(), engine::Reader({}));
    for (const Call& take : takes) {
      outcomes[take.shard] = engine::Reader(take.answer.body.view());
    }
    for (const auto& [rank, shard] : ranks) {
      if (!outcomes[shard].empty()) receive(haul, shard, Outcome::read(outcomes[shard]));
    }
    for (const Call& take : takes) note(haul, take);
  }
}

bool BrowserClient::await(Duration timeout) {
  struct Doorbell {
    std::mutex mutex;
    std::condition_variable rung;
    std::optional<ShardId> shard;
    bool has_entry = false;
  };
  const auto doorbell = std::make_shared<Doorbell>();
  Request waiting = request(Verb::await);
  waiting.timeout = timeout;
  for (ShardId shard = 0; shard < route_->size(); ++shard) {
    space_->link().start(shard, waiting, [doorbell, shard](const Reply& reply) {
      const std::lock_guard lock(doorbell->mutex);
      if (doorbell->shard) return;
      doorbell->shard = shard;
      // An error is met again, and thrown, by the request that follows.
      doorbell->has_entry = reply.count != 0 || reply.failed();
      doorbell->rung.notify_one();
    });
  }
  space_->link().will_wait([&] { return doorbell->shard.has_value(); }, forever);
  std::unique_lock lock(doorbell->mutex);
  doorbell->rung.wait(lock, [&] { return doorbell->shard.has_value(); });
  next_shard_ = doorbell->shard.value_or(0);
  const bool has_entry = doorbell->has_entry;
  lock.unlock();
  for (ShardId shard = 0; shard < route_->size(); ++shard) {
    if (shard == next_shard_) continue;
    space_->link().start(shard, request(Verb::interrupt), nullptr);
  }
  return has_entry;
}

}  // namespace tuplegrid::net
