#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "browser/followers.h"
#include "engine/scan.h"
#include "engine/sort_key.h"
#include "tuplegrid/browser.h"

namespace tuplegrid::browser {

enum class BrowserKind : std::uint8_t { get, take, lock };

/// The entries that a browser could return right now, in the order in which it would. One scan
/// fills it and every write keeps it true, so `next` never looks at an entry that it can't have.
class ReadySet final : Subscriber {
 public:
  using Keys = absl::btree_set<engine::SortKey>;

  /// `on_news` is called when an entry is added or is to be judged, or the filter fails, perhaps
  /// during a write. The share's bookmarks are what `start` gave, or later versions up to which all
  /// was returned.
  ReadySet(Followers& followers, const PredicatePointer& predicate, const Share& share,
           std::vector<engine::OrderTerm> order, BrowserKind kind, TimeScope scope,
           std::function<void()> on_news);

  /// SNAPSHOT: the stamp of the youngest entry in scope. Otherwise the last version out of scope.
  std::uint64_t start() const { return bounds_[0]; }

  /// Unless it is filled, the set may lack entries. A write that a costly filter has yet to judge
  /// makes it unfilled again.
  bool filled() const { return !fill_ && unjudged_.empty(); }
  void fill_step();

  const std::optional<Error>& failure() const { return failure_; }
  void fail(const Error& error);

  const Keys& keys() const { return keys_; }

  /// The entry to return next, of a set that isn't empty.
  engine::RowId next() const;

  /// Notes that the browser returns this entry.
  void returned(const engine::Stored& stored);

  /// GET: a new version up to which all has been returned, or 0. One comes now and then even if the
  /// browser never catches up, so that a cluster's client can forget what lies before it.
  Version bookmark();

 private:
  void on_change(const engine::Transition& transition, const FilterIndex::Match& match) override;
  bool in_scope(const engine::Stored& stored) const;
  bool could_have(const engine::Stored& stored) const;
  void offer(const engine::Stored& stored);
  void erase(const engine::Stored& stored);
  engine::SortKey rank_of(const engine::Stored& stored);

  std::vector<engine::OrderTerm> order_;
  BrowserKind kind_;
  TimeScope scope_;
  std::function<void()> on_news_;
  Keys keys_;
  std::optional<Error> failure_;
  std::unique_ptr<engine::Scan> fill_;
  absl::btree_set<engine::RowId> unjudged_;
  PredicatePointer predicate_;
  const engine::SpaceStore& space_;
  const engine::Store& store_;
  engine::PartitionSet partitions_;
  /// One `start` for all partitions, or one for each.
  std::vector<std::uint64_t> bounds_;
  /// SNAPSHOT: the entries returned.
  absl::flat_hash_set<engine::OrderStamp> returned_;
  /// GET without an `order_by` sweeps on from here, or one busy key would starve the younger ones.
  std::optional<engine::SortKey> last_read_;
  /// The next bookmark, and how many of the keys are of versions up to it.
  Version mark_ = 0;
  std::size_t keys_to_mark_ = 0;
  engine::Buffer scratch_;
  Subscription subscription_;
};

}  // namespace tuplegrid::browser
