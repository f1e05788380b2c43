#include "net/client/browser_client.h"

#include <algorithm>
#include <condition_variable>

namespace tuplegrid::net {

/// What one call has got so far.
class BrowserClient::Haul {
 public:
  Haul(std::size_t limit, const Receiver& receive) : limit_(limit), receive_(receive) {}

  bool empty() const { return count_ == 0; }
  bool failed() const { return error_.has_value(); }
  std::size_t room() const { return std::min(limit_ - count_, max_delivery); }

  void add(const Outcome& outcome) {
    if (!outcome.entry.row) return;
    receive_(outcome);
    ++count_;
  }

  void note(const Answer& answer) {
    if (!error_) error_ = answer.error;
  }

  /// What was taken must reach the caller, so an error waits for the next call to meet it again.
  void throw_if_fruitless() const {
    if (error_ && empty()) throw Error(*error_);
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
      shard_count_(space_->client().shard_count()),
      ordered_(!options.order_by.empty()),
      never_waits_(options.scope == TimeScope::snapshot),
      timeout_(options.timeout),
      next_shard_(shard_of(space_->next_partition(), shard_count_)) {
  const engine::Buffer body = Selection{filter, options.order_by, kind, options.scope}.encode();
  Request request = space_->request(Verb::open_browser, handle_);
  request.body = body.view();
  try {
    space_->call_each(request);
  } catch (const Error&) {
    space_->close_handle(handle_);
    throw;
  }
}

BrowserClient::~BrowserClient() { close(); }

void BrowserClient::close() {
  if (!closed_.exchange(true)) space_->close_handle(handle_);
}

void BrowserClient::next(std::size_t limit, Duration timeout, const Receiver& receive) {
  if (never_waits_ || timeout < no_wait) timeout = no_wait;
  if (closed_ || limit == 0) return;
  Haul haul(limit, receive);
  if (shard_count_ == 1) {
    take_in_turn(haul, timeout);
  } else {
    const engine::Time deadline = engine::after(space_->link().now(), timeout);
    for (bool again = true; again;) {
      ordered_ ? take_in_order(haul) : take_in_turn(haul, no_wait);
      const Duration left = deadline == engine::never ? forever : deadline - space_->link().now();
      again = haul.empty() && !haul.failed() && !closed_ && left > no_wait && await(left);
    }
  }
  haul.throw_if_fruitless();
}

void BrowserClient::take_in_turn(Haul& haul, Duration timeout) {
  for (std::size_t asked = 0; asked < shard_count_ && haul.room() > 0 && !haul.failed(); ++asked) {
    call_.shard = std::exchange(next_shard_, (next_shard_ + 1) % shard_count_);
    call_.request = space_->request(Verb::next, handle_);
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
  while (haul.empty() && !haul.failed()) {
    Request request = space_->request(Verb::peek, handle_);
    request.count = haul.room();
    const std::vector<Call> peeks = space_->call_each(request);
    std::vector<std::pair<std::string_view, ShardId>> ranks;
    for (const Call& peek : peeks) {
      for (engine::Reader reader(peek.answer.body.view()); !reader.empty();) {
        ranks.emplace_back(reader.take_sized(), peek.shard);
      }
    }
    if (ranks.empty()) return;
    std::ranges::sort(ranks);
    ranks.resize(std::min(ranks.size(), haul.room()));

    std::vector<engine::Buffer> wanted(shard_count_);
    for (const auto& [rank, shard] : ranks) wanted[shard].append_sized(rank);
    std::vector<Call> takes = to_each_shard(space_->request(Verb::next, handle_), shard_count_);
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
  Request request = space_->request(Verb::await, handle_);
  request.timeout = timeout;
  for (ShardId shard = 0; shard < shard_count_; ++shard) {
    space_->link().start(shard, request, [doorbell, shard](const Reply& reply) {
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
    space_->link().start(shard, space_->request(Verb::interrupt, handle_), nullptr);
  }
  return has_entry;
}

}  // namespace tuplegrid::net
