#include "net/shard/space/browser_handle.h"

#include "net/protocol/operation.h"

namespace tuplegrid::net {
namespace {

using browser::BrowserKind;

// How long a woken browser has to come for its entry before the next waiter is woken for it.
constexpr std::chrono::milliseconds promise_time(50);

}  // namespace

BrowserHandle::BrowserHandle(const Place& place, const Selection& selection, ReadyQueues& queues,
                             LockKeeper& locks)
    : Handle(place),
      queues_(queues),
      locks_(locks),
      queue_(queues.open(selection, partitions())),
      kind_(selection.kind),
      scope_(selection.scope),
      lease_(selection.limit < INT64_MAX ? selection.limit : 0) {}

BrowserHandle::~BrowserHandle() {
  unlink();
  end_promise();
  queues_.linger(std::move(queue_));
}

void BrowserHandle::on_request(Caller& caller, const Request& request) {
  switch (request.verb) {
    case Verb::next:
    case Verb::peek:
    case Verb::await:
      return begin_call(caller, request);
    case Verb::interrupt:
      if (owed() && verb_ == Verb::await) end_call({});
      end_promise();
      return space().reply(caller, {});
    case Verb::open_browser:
      return space().reply(caller, {.count = queue_->set().start()});
    default:
      refuse_verb();
  }
}

void BrowserHandle::resume() {
  if (owed()) join_queue();
}

void BrowserHandle::roll_back(const Error& why) {
  // These remember what they have returned, and some of that may never have arrived.
  if (kind_ == BrowserKind::get || scope_ == TimeScope::snapshot) queue_->set().fail(why);
}

void BrowserHandle::will_shift(const engine::PartitionSet& lost) {
  if (!is_seeded()) return has_any_of(lost) ? end(Reply::of(partitions_moved())) : void();
  if (scope_ == TimeScope::snapshot) queue_->set().fail(partitions_moved());
}

void BrowserHandle::begin_call(Caller& caller, const Request& request) {
  // An `await` travels apart from other calls, and may arrive when it is of no more use.
  if (request.verb == Verb::await && owed() && verb_ != Verb::await)
    return space().reply(caller, {});
  // The client has moved on, and its `interrupt` may still be on its way.
  if (owed() && verb_ == Verb::await) end_call({});
  for (engine::Reader ranks(request.body); !ranks.empty();) ranks.take_sized();
  owe(caller);
  end_promise();
  verb_ = request.verb;
  limit_ = std::min<std::uint64_t>(request.count, max_delivery);
  delivered_ = 0;
  ranks_ = request.body;
  may_wait_ = request.timeout > no_wait && verb_ != Verb::peek && ranks_.empty();
  join_queue();
  if (owed() && may_wait_) space().scheduler().after(timeout_, request.timeout);
}

void BrowserHandle::join_queue() {
  if (!is_linked()) queues_.enqueue(*queue_, *this);
  take_turn();
}

void BrowserHandle::end_call(const Reply& last) {
  unlink();
  timeout_.cancel();
  reply(last);
  out_.clear();
}

void BrowserHandle::time_out() {
  may_wait_ = false;
  owed()->is_present() ? join_queue() : end_call({});
}

bool BrowserHandle::take_turn() {
  if (!owed()->is_present()) return unlink(), true;
  if (!queue_->is_current()) return false;
  const browser::ReadySet& set = queue_->set();
  if (set.failure()) return end_call(Reply::of(*set.failure())), true;
  if (verb_ == Verb::await && wake()) return end_call({.count = 1}), true;
  if (may_wait_ && (verb_ == Verb::await || set.keys().empty())) return false;
  if (const Error* failure = space().write_failure();
      failure != nullptr && kind_ != BrowserKind::get && !set.keys().empty()) {
    return end_call(Reply::of(*failure)), true;
  }
  if (verb_ == Verb::peek) list_ranks();
  if (verb_ == Verb::next) ranks_.empty() ? deliver_best() : deliver_ranked();
  end_call({.count = verb_ == Verb::next ? queue_->set().bookmark() : 0, .body = out_.view()});
  return true;
}

bool BrowserHandle::wake() {
  if (queue_->set().keys().empty()) return false;
  if (kind_ == BrowserKind::get) return true;
  promised_ = queues_.promise(*queue_);
  if (promised_) space().scheduler().after(promise_lapse_, promise_time);
  return promised_.has_value();
}

void BrowserHandle::end_promise() {
  if (!promised_) return;
  promise_lapse_.cancel();
  queues_.end_promise(*promised_);
  promised_.reset();
}

void BrowserHandle::list_ranks() {
  engine::Buffer rank;
  for (const engine::SortKey& key : queue_->set().keys()) {
    if (limit_-- == 0) break;
    rank.clear();
    key.append_to(rank);
    out_.append_sized(rank.view());
    space().reply_if_long(*owed(), out_);
  }
}

void BrowserHandle::deliver_best() {
  const browser::ReadySet& set = queue_->set();
  constexpr std::size_t most_bytes = 4 * ServedSpace::long_reply_bytes;
  for (; limit_ > 0 && !set.keys().empty() && set.filled() && out_.size() < most_bytes; --limit_) {
    deliver(set.next());
  }
}

void BrowserHandle::deliver_ranked() {
  const browser::ReadySet::Keys& keys = queue_->set().keys();
  for (engine::Reader ranks(ranks_); !ranks.empty();) {
    const engine::SortKey wanted(ranks.take_sized(), 0);
    const auto found = keys.lower_bound(wanted);
    const bool is_there = found != keys.end() && found->same_bytes(wanted);
    is_there ? deliver(found->id()) : Outcome().append_to(out_);
    space().reply_if_long(*owed(), out_);
  }
}

void BrowserHandle::deliver(engine::RowId id) {
  const engine::Stored& stored = *space().table().at(id);
  queue_->set().returned(stored);
  Outcome outcome{.entry = engine::EntryRecord::of(stored, space().table())};
  if (kind_ == BrowserKind::lock) {
    ++outcome.entry.deliveries;
    outcome.version = locks_.grant(
        {space().key_of(stored), stored.partition, &stored, owed()->origin}, true, lease_);
  }
  const std::size_t start = out_.size();
  outcome.append_to(out_);
  if (kind_ != BrowserKind::get)
    space().keep_result(stored.partition, owed()->origin, delivered_++, out_.view().substr(start));
  if (kind_ == BrowserKind::take) space().remove(stored, engine::EffectKind::take, owed()->origin);
}

}  // namespace tuplegrid::net
