#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "browser/followers.h"
#include "engine/scan.h"

namespace tuplegrid::browser {

/// Hands over each entry that matched when the snapshot was made, once, with the value that it had
/// then. Most come from `step`; one that a write changes first is handed over during that write.
class Snapshot final : Subscriber {
 public:
  using Receiver = std::function<void(const engine::Stored&, const engine::Extras&)>;

  /// For the order and the limit, see Scan.
  Snapshot(Followers& followers, PredicatePointer predicate, const engine::PartitionSet& partitions,
           engine::Time now, Receiver receiver, std::span<const engine::OrderTerm> order = {},
           std::uint64_t limit = UINT64_MAX);

  bool done() const { return scan_.done() && unjudged_.empty() && !failure_; }

  /// What it holds of old values that a costly filter has yet to judge.
  std::size_t held_bytes() const { return held_bytes_; }

  /// Throws `filter_failed`.
  void step();

  /// Hands over all the rest at once, as must be done before its partitions go elsewhere.
  void finish();

  /// Must be called before a write can follow. A snapshot that is read at once never subscribes.
  void pause();

 private:
  struct OldValue {
    /// A Stored with its row, in units that keep it aligned.
    std::vector<engine::Stored> stored;
    engine::Extras extras;
  };

  void on_change(const engine::Transition& transition, const FilterIndex::Match& match) override;

  Followers& followers_;
  PredicatePointer predicate_;
  Receiver receiver_;
  engine::Scan scan_;
  std::optional<Subscription> subscription_;
  std::list<OldValue> unjudged_;
  std::size_t held_bytes_ = 0;
  std::optional<Error> failure_;
};

}  // namespace tuplegrid::browser
