#include "browser/snapshot.h"

#include <cstring>

namespace tuplegrid::browser {

Snapshot::Snapshot(Followers& followers, PredicatePointer predicate,
                   const engine::PartitionSet& partitions, engine::Time now, Receiver receiver,
                   std::span<const engine::OrderTerm> order, std::uint64_t limit)
    : followers_(followers),
      predicate_(std::move(predicate)),
      receiver_(std::move(receiver)),
      scan_(followers.space(), predicate_, followers.store().horizon(partitions), now, order,
            limit) {}

void Snapshot::step() {
  if (failure_) throw Error(*failure_);
  if (!unjudged_.empty()) {
    const engine::Stored& stored = unjudged_.front().stored.front();
    if (predicate_->matches(stored.row())) receiver_(stored, unjudged_.front().extras);
    held_bytes_ -= stored.size();
    return unjudged_.pop_front();
  }
  const engine::Table& table = followers_.space().table();
  for (const engine::Stored* stored : scan_.step()) receiver_(*stored, table.extras(*stored));
  if (scan_.done()) subscription_.reset();
}

void Snapshot::finish() {
  try {
    while (!done()) step();
  } catch (const Error& error) {
    failure_ = error;
  }
}

void Snapshot::pause() {
  if (!scan_.done() && !subscription_) subscription_ = followers_.subscribe(predicate_, *this);
}

void Snapshot::on_change(const engine::Transition& transition, const FilterIndex::Match& match) {
  const engine::Stored* const before = transition.before;
  if (!transition.changes_value() || before == nullptr ||
      !scan_.owes(*before, transition.extras_before))
    return;
  // A failure may be the new row's, which is none of this snapshot's concern.
  if (match.failure != nullptr || (match.is_open && match.before)) {
    std::vector<engine::Stored> copy(before->size() / sizeof *before + 1);
    std::memcpy(static_cast<void*>(copy.data()), before, before->size());
    unjudged_.push_back({std::move(copy), transition.extras_before});
    held_bytes_ += before->size();
  } else if (match.before) {
    receiver_(*before, transition.extras_before);
  }
}

}  // namespace tuplegrid::browser
