#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "browser/conflated_queue.h"
#include "browser/page_queue.h"
#include "browser/snapshot.h"

namespace tuplegrid::browser {

/// One shard's events for one listener: initial values from a snapshot, which is read at the
/// listener's pace, and then the changes made since that snapshot's instant.
class Feed final : Subscriber {
 public:
  struct Page {
    engine::Buffer events;
    bool ends_initial_values = false;
  };

  /// `on_news` is called during a write that adds to the feed or fails its filter. With
  /// bookmarks, the changes since those versions take the place of initial values, and it throws
  /// `outcome_unknown` if they are forgotten.
  Feed(Followers& followers, const PredicatePointer& predicate, const Share& share, TimeScope scope,
       bool conflate, std::function<void()> on_news);

  /// Whether a page of initial values needs more steps. See Snapshot.
  bool needs_steps() const;
  void step();
  void pause();

  /// Changes that a costly filter couldn't judge during their writes wait here, with all after
  /// them.
  bool has_unjudged() const { return !unjudged_.empty(); }
  void judge_next();

  /// The next page, if there is one to send. Throws `filter_failed`.
  std::optional<Page> pop();

  bool synced() const { return synced_; }

  /// To be called before the shard stops leading some of its partitions.
  void finish_initial_values();

  /// Takes no more changes.
  void stop();
  bool is_exhausted() const { return stopped_at_ && synced_ && pending_bytes() == 0; }

  /// All changes up to this version were popped, and no later one. 0 if there is no such version.
  Version position() const;

  /// How much of the changes waits to be sent.
  std::size_t pending_bytes() const {
    return changes_.bytes() + unjudged_bytes_ + (conflated_ ? conflated_->bytes() : 0);
  }

  /// How much waits because the listener is behind.
  std::size_t backlog_bytes() const;

 private:
  /// A ValueChange that owns its rows.
  struct Unjudged {
    engine::ValueChange change;
    FilterIndex::Match match;
    std::string before;
    std::string after;

    std::size_t bytes() const { return sizeof(Unjudged) + before.size() + after.size(); }
  };

  void on_change(const engine::Transition& transition, const FilterIndex::Match& match) override;
  void add(const engine::ValueChange& change, bool matched_before, bool matches_after);
  void put_off(const engine::ValueChange& change, const FilterIndex::Match& match);
  void replay(std::span<const Version> since);
  void add_initial(const engine::Stored& stored, const engine::Extras& extras);

  const engine::Store& store_;
  const engine::SpaceStore& space_;
  PredicatePointer predicate_;
  /// Null for all of them.
  std::unique_ptr<engine::PartitionSet> partitions_;
  Version last_added_ = 0;
  std::optional<Version> stopped_at_;
  /// What had expired by then is not among the initial values, so its end is no news.
  engine::Time start_{};
  std::function<void()> on_news_;
  std::list<Unjudged> unjudged_;
  std::size_t unjudged_bytes_ = 0;
  PageQueue changes_;
  std::unique_ptr<ConflatedQueue> conflated_;
  bool synced_ = false;
  std::unique_ptr<Snapshot> snapshot_;
  PageQueue initial_;
  std::size_t handed_over_bytes_ = 0;
  bool paused_ = false;
  std::unique_ptr<Error> failure_;
  std::optional<Subscription> subscription_;
};

}  // namespace tuplegrid::browser
