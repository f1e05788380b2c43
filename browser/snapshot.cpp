#include "browser/snapshot.h"

namespace tuplegrid::browser {

Snapshot::Snapshot(Followers& followers, PredicatePointer predicate,
                   const engine::PartitionSet& partitions, engine::Time now, Receiver receiver)
    : followers_(followers),
      predicate_(std::move(predicate)),
      receiver_(std::move(receiver)),
      scan_(followers.space(), predicate_, followers.store().horizon(partitions), now) {}

void Snapshot::step() {
  if (failure_) throw Error(*failure_);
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
  try {
    // A failure may be the new row's, which is none of this snapshot's concern.
    if (match.failure != nullptr ? predicate_->matches(before->row()) : match.before) {
      receiver_(*before, transition.extras_before);
    }
  } catch (const Error& error) {
    failure_ = error;
  }
}

}  // namespace tuplegrid::browser
