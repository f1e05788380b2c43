#pragma once

#include <memory>
#include <span>
#include <vector>

#include "browser/filter_index.h"
#include "engine/store.h"

namespace tuplegrid::browser {

using Subscription = FilterIndex::Subscription;
using PredicatePointer = std::shared_ptr<const engine::Predicate>;

/// Which part of a space on one shard something follows.
struct Share {
  /// Of these, it sees the ones that the shard leads at the time.
  engine::PartitionSet partitions = engine::all_partitions;
  /// For each partition, where it stopped on another shard. Empty if it starts here.
  std::span<const std::uint64_t> bookmarks{};
};

/// Is called in the middle of a write, so it only takes note: it neither writes nor subscribes.
class Subscriber {
 public:
  virtual void on_change(const engine::Transition& transition, const FilterIndex::Match& match) = 0;

 protected:
  ~Subscriber() = default;
};

/// Passes a space's transitions to those whose filters they concern.
class Followers final : engine::Observer {
 public:
  Followers(const engine::Store& store, engine::SpaceStore& space, const engine::Clock& clock)
      : store_(store), space_(space), clock_(clock) {}

  const engine::Store& store() const { return store_; }
  engine::SpaceStore& space() const { return space_; }
  engine::Time now() const { return clock_.now(); }

  [[nodiscard]] Subscription subscribe(PredicatePointer predicate, Subscriber& subscriber) {
    space_.set_observer(this);
    return index_.subscribe(std::move(predicate), &subscriber);
  }

  /// Starts to load what a put of this row will need.
  void prefetch(engine::Row row) const {
    if (!index_.empty()) index_.prefetch(row);
  }

 private:
  void on_transition(const engine::Transition& transition) override {
    if (index_.empty()) return space_.set_observer(nullptr);
    matches_.clear();
    index_.find(transition.before != nullptr ? transition.before->row() : engine::Row(),
                transition.after != nullptr ? transition.after->row() : engine::Row(), matches_);
    for (const FilterIndex::Match& match : matches_) match.subscriber->on_change(transition, match);
  }

  const engine::Store& store_;
  engine::SpaceStore& space_;
  const engine::Clock& clock_;
  FilterIndex index_;
  std::vector<FilterIndex::Match> matches_;
};

}  // namespace tuplegrid::browser
