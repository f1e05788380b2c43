#include "net/shard/space/ready_queues.h"

#include <algorithm>

namespace tuplegrid::net {
namespace {

constexpr std::size_t max_lingering = 16;
// Beyond one for each entry.
constexpr std::size_t max_lingering_keys = 65536;
constexpr std::chrono::seconds lingering_time(5);

std::string identity_of(const engine::Predicate& predicate,
                        std::span<const engine::OrderTerm> order) {
  std::string identity;
  for (const engine::OrderTerm& term : order) {
    identity += std::to_string(term.column);
    identity += term.descending ? '-' : '+';
  }
  identity += ':';
  return identity += predicate.identity();
}

}  // namespace

ReadyQueue::ReadyQueue(ReadyQueues& owner, const browser::PredicatePointer& predicate,
                       const engine::PartitionSet& partitions, std::vector<engine::OrderTerm> order,
                       const Selection& selection)
    : owner_(owner),
      set_(owner.space_.followers(), predicate, {partitions, selection.bookmarks}, std::move(order),
           selection.kind, selection.scope, [this] { owner_.stir(*this); }) {}

ReadyQueue::~ReadyQueue() {
  if (!shared_as_.empty()) owner_.shared_.erase(shared_as_);
}

bool ReadyQueue::is_current() {
  if (filling_.is_linked()) return false;
  if (owner_.space_.timekeeper().catch_up() && set_.filled()) return true;
  owner_.space_.scheduler().later(filling_);
  return false;
}

void ReadyQueue::fill() {
  Scheduler& scheduler = owner_.space_.scheduler();
  for (Slice slice = scheduler.slice(); !set_.filled(); set_.fill_step()) {
    if (!slice.has_time()) return scheduler.later(filling_);
  }
  filling_.cancel();
  // Each gets a turn, since one that won't wait may stand behind one that will.
  waiters_.for_each([](Waiter& waiter) { waiter.take_turn(); });
}

std::shared_ptr<ReadyQueue> ReadyQueues::open(const Selection& selection,
                                              const engine::PartitionSet& partitions) {
  const auto predicate = space_.data().compile(selection.filter);
  std::vector<engine::OrderTerm> order = parse_order_by(space_.schema(), selection.order_by);
  std::string identity;
  if (selection.kind != browser::BrowserKind::get && selection.scope == TimeScope::all &&
      selection.bookmarks.empty()) {
    identity.assign(reinterpret_cast<const char*>(&partitions), sizeof partitions);
    identity += identity_of(*predicate, order);
    if (const auto found = shared_.find(identity); found != shared_.end()) {
      if (!found->second->set_.failure()) return found->second->shared_from_this();
      found->second->shared_as_.clear();
    }
  }
  auto queue =
      std::make_shared<ReadyQueue>(*this, predicate, partitions, std::move(order), selection);
  if (!identity.empty()) shared_[queue->shared_as_ = std::move(identity)] = queue.get();
  queue->fill();
  return queue;
}

void ReadyQueues::linger(std::shared_ptr<ReadyQueue> queue) {
  if (queue->shared_as_.empty()) return;
  lingering_.remove(queue);
  lingering_.push_back(std::move(queue));
  std::size_t keys = 0;
  for (const auto& kept : lingering_) keys += kept->set_.keys().size();
  while (lingering_.size() > max_lingering ||
         (lingering_.size() > 1 && keys > max_lingering_keys + space_.table().size())) {
    keys -= lingering_.front()->set_.keys().size();
    lingering_.pop_front();
  }
  space_.scheduler().after(forgetting_, lingering_time);
}

void ReadyQueues::enqueue(ReadyQueue& queue, Waiter& waiter) {
  waiter.arrival_ = ++arrivals_;
  queue.waiters_.push_back(waiter);
}

void ReadyQueues::stir(ReadyQueue& queue) {
  if (!queue.set_.filled()) {
    if (!queue.filling_.is_linked()) space_.scheduler().later(queue.filling_);
    return;
  }
  if (queue.waiters_.empty() || queue.stirred_) return;
  queue.stirred_ = true;
  stirred_.push_back({queue.waiters_.front().arrival_, queue.weak_from_this()});
  std::push_heap(stirred_.begin(), stirred_.end());
  space_.scheduler().soon(serving_);
}

void ReadyQueues::serve() {
  while (!stirred_.empty()) {
    std::pop_heap(stirred_.begin(), stirred_.end());
    const std::shared_ptr<ReadyQueue> queue = stirred_.back().queue.lock();
    stirred_.pop_back();
    if (!queue) continue;
    queue->stirred_ = false;
    if (queue->has_waiters() && queue->waiters_.front().take_turn()) stir(*queue);
  }
}

std::optional<engine::RowId> ReadyQueues::promise(ReadyQueue& queue) {
  for (const engine::SortKey& key : queue.set_.keys()) {
    if (promised_.insert(key.id()).second) return key.id();
  }
  if (!std::exchange(queue.deferred_, true)) deferred_.push_back(queue.weak_from_this());
  return std::nullopt;
}

void ReadyQueues::end_promise(engine::RowId id) {
  promised_.erase(id);
  for (const std::weak_ptr<ReadyQueue>& deferred : std::exchange(deferred_, {})) {
    if (const std::shared_ptr<ReadyQueue> queue = deferred.lock()) {
      queue->deferred_ = false;
      stir(*queue);
    }
  }
}

}  // namespace tuplegrid::net
