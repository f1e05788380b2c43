#pragma once

#include <absl/container/btree_set.h>

#include <vector>

#include "browser/page_queue.h"
#include "browser/snapshot.h"
#include "engine/sort_key.h"

namespace tuplegrid::browser {

/// One shard's part of a query's result, as pages of entry records. Each follows its rank, by which
/// the client merges the shards. Without an `order_by`, ranks are empty.
class Query {
 public:
  Query(Followers& followers, PredicatePointer predicate, const engine::PartitionSet& partitions,
        std::vector<engine::OrderTerm> order, std::uint64_t limit);

  /// Whether `pop` has a full page to give, or the last.
  bool has_page() const { return complete() || pages_.bytes() >= PageQueue::page_bytes; }

  /// Works towards the next page. See Snapshot.
  void step() { snapshot_.step(); }
  void finish() { snapshot_.finish(); }
  void pause() { snapshot_.pause(); }

  engine::Buffer pop();
  bool exhausted() const { return complete() && pages_.empty() && ranked_.empty(); }

 private:
  struct Ranked {
    engine::SortKey rank;
    std::string record;
    bool operator<(const Ranked& other) const { return rank < other.rank; }
  };

  bool complete() const { return snapshot_.done() || limit_ == 0; }
  void add(const engine::Stored& stored, const engine::Extras& extras);

  std::vector<engine::OrderTerm> order_;
  std::uint64_t limit_;
  PageQueue pages_;
  absl::btree_set<Ranked> ranked_;
  engine::Buffer scratch_;
  Snapshot snapshot_;
};

}  // namespace tuplegrid::browser
