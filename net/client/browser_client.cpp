#include "net/client/browser_client.h"

#include <algorithm>
#include <condition_variable>

#include "net/client/intent.h"

namespace tuplegrid::net {

/// What one call has got so far.
class BrowserClient::Haul {
 public:
  Haul(std::size_t limit, const Receiver& receive) : limit_(limit), receive_(receive) {}

  bool empty() const { return count_ == 0; }
  const std::optional<Error>& error() const { return error_; }
  std::size_t room() const { return std::min(limit_ - count_, max_delivery); }

  void add(const Outcome& outcome) {
    if (!outcome.entry.row) return;
    receive_(outcome);
    ++count_;
  }

  void note(const Answer& answer) {
    if (!error_) error_ = answer.error;
  }

 private:
  std::size_t limit_;
  const Receiver& receive_;
  std::size_t count_ = 0;
  std::optional<Error> error_;
};

BrowserClient::BrowserClient(std::shared_ptr<SpaceClient> space, browser::BrowserKind kind,
                             const Filter& filter, const BrowserOptions& options)
    : space_(std::move(space)),
      handle_(space_->client().new_handle()),
      selection_(Selection{
          .filter = filter,
          .order_by = options.order_by,
          .kind = kind,
          .scope = options.scope,
          .limit = static_cast<std::uint64_t>(positive(options.lease.value_or(forever)).count())}
                     .encode()),
      reopens_(kind != browser::BrowserKind::get && options.scope == TimeScope::all),
      locks_(kind == browser::BrowserKind::lock),
      ordered_(!options.order_by.empty()),
      never_waits_(options.scope == TimeScope::snapshot),
      timeout_(options.timeout) {
  open();
}

void BrowserClient::open() {
  // The last opening may have reached this session already, so the id is a new one.
  if (session_ != 0) space_->close_handle(handle_.exchange(space_->client().new_handle()));
  Request opening = space_->request(Verb::open_browser, handle_);
  opening.body = selection_.view();
  try {
    space_->call_each(opening);
  } catch (const Error&) {
    space_->close_handle(handle_);
    throw;
  }
  if (closed_) space_->close_handle(handle_);
  session_ = space_->link().session();
  shard_count_ = opening.routed_for;
  next_shard_ = shard_of(space_->next_partition(), shard_count_);
}

Request BrowserClient::request(Verb verb) const {
  Request made = space_->request(verb, handle_);
  made.routed_for = shard_count_;
  return made;
}

BrowserClient::~BrowserClient() { close(); }

void BrowserClient::close() {
  if (!closed_.exchange(true)) space_->close_handle(handle_);
}

void BrowserClient::next(std::size_t limit, Duration timeout, const Receiver& receive) {
  if (never_waits_ || timeout < no_wait) timeout = no_wait;
  if (closed_ || limit == 0) return;
  if (untold_loss_) throw Error(*std::exchange(untold_loss_, std::nullopt));
  const bool is_timed = timeout != no_wait && timeout != forever;
  const engine::Time deadline = is_timed ? engine::after(space_->link().now(), timeout) : timeout;
  for (bool is_lost = session_ != space_->link().session();; is_lost = true) {
    if (is_lost) reopens_ ? open() : throw session_lost();
    if (is_lost && is_timed) timeout = std::max(deadline - space_->link().now(), no_wait);
    Haul haul(limit, receive);
    gather(haul, timeout);
    const std::optional<Error> error = space_->client().explain_ended_handle(haul.error());
    if (!error || closed_) return;
    if (!haul.empty()) {
      // What was taken must reach the caller. The next call meets any other error again.
      if (error->code() == ErrorCode::outcome_unknown && !goes_on_after(*error))
        untold_loss_ = error;
      return;
    }
    if (!goes_on_after(*error)) throw Error(*error);
  }
}

// A lock that was given but never arrived has ended with its session, so nothing is lost with it.
bool BrowserClient::goes_on_after(const Error& error) const {
  return reopens_ && (error.code() == ErrorCode::session_lost ||
                      (locks_ && error.code() == ErrorCode::outcome_unknown));
}

void BrowserClient::gather(Haul& haul, Duration timeout) {
  if (shard_count_ == 1) return take_in_turn(haul, timeout);
  const engine::Time deadline = engine::after(space_->link().now(), timeout);
  for (bool again = true; again;) {
    ordered_ ? take_in_order(haul) : take_in_turn(haul, no_wait);
    const Duration left = deadline == engine::never ? forever : deadline - space_->link().now();
    again = haul.empty() && !haul.error() && !closed_ && left > no_wait && await(left);
  }
}

void BrowserClient::take_in_turn(Haul& haul, Duration timeout) {
  for (std::size_t asked = 0; asked < shard_count_ && haul.room() > 0 && !haul.error(); ++asked) {
    call_.shard = std::exchange(next_shard_, (next_shard_ + 1) % shard_count_);
    call_.request = request(Verb::next);
    call_.request.count = haul.room();
    call_.request.timeout = timeout;
    call_.answer.clear();
    space_->call({&call_, 1});
    for (engine::Reader reader(call_.answer.body.view()); !reader.empty();) {
      haul.add(Outcome::read(reader));
    }
    haul.note(call_.answer);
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

    std::vector<engine::Buffer> wanted(shard_count_);
    for (const auto& [rank, shard] : ranks) wanted[shard].append_sized(rank);
    std::vector<Call> takes = to_each_shard(request(Verb::next));
    for (Call& take : takes) take.request.body = wanted[take.shard].view();
    std::erase_if(takes, [](const Call& take) { return take.request.body.empty(); });
    space_->call(takes);

    std::vector<engine::Reader> outcomes(shard_count_, engine::Reader({}));
    for (const Call& take : takes) {
      outcomes[take.shard] = engine::Reader(take.answer.body.view());
      haul.note(take.answer);
    }
    for (const auto& [rank, shard] : ranks) {
      if (!outcomes[shard].empty()) haul.add(Outcome::read(outcomes[shard]));
    }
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
  for (ShardId shard = 0; shard < shard_count_; ++shard) {
    space_->link().start(shard, waiting, [doorbell, shard](const Reply& reply) {
      const std::lock_guard lock(doorbell->mutex);
      if (doorbell->shard) return;
      doorbell->shard = shard;
      // An error is met again, and thrown, by the request that follows.
      doorbell->has_entry = reply.count != 0 || reply.failed();
      doorbell->rung.notify_one();
    });
  }
  std::unique_lock lock(doorbell->mutex);
  doorbell->rung.wait(lock, [&] { return doorbell->shard.has_value(); });
  next_shard_ = doorbell->shard.value_or(0);
  const bool has_entry = doorbell->has_entry;
  lock.unlock();
  for (ShardId shard = 0; shard < shard_count_; ++shard) {
    if (shard == next_shard_) continue;
    space_->link().start(shard, request(Verb::interrupt), nullptr);
  }
  return has_entry;
}

}  // namespace tuplegrid::net
