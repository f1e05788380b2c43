#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "browser/box_layout.h"
#include "browser/interval_set.h"

namespace tuplegrid::browser {

/// The boxes of one layout: a hash of the values of its hashed columns leads to the intervals of
/// its ranged ones. Values aren't kept, so what a search gives are only candidates.
class BoxTable {
 public:
  explicit BoxTable(BoxLayout layout);

  const BoxLayout& layout() const { return layout_; }
  bool empty() const { return filings_ == 0; }

  /// What stands for the box in this table. It points into the box.
  Interval interval_of(const engine::Box& box) const;

  /// The interval must stay where it is until it is erased.
  void insert(const engine::Box& box, const Interval& interval);
  void erase(const engine::Box& box, const Interval& interval);

  void prefetch(engine::Row row) const;

  /// Visits, at least once, the interval of each box that holds either row. `other` may be none.
  void search(engine::Row row, engine::Row other, IntervalSet::Visitor visit) const;

 private:
  using Hash = std::uint64_t;
  using Segment = absl::flat_hash_map<Hash, IntervalSet, std::identity>;

  // Each segment grows by itself, so no subscription waits for the whole table to be rehashed.
  static constexpr int segment_bits = 6;
  static std::size_t segment_of(Hash hash) { return hash >> (64 - segment_bits); }

  std::vector<Hash> hashes_of(const engine::Box& box) const;
  Hash hash_of(engine::Row row) const;
  IntervalPoint point_of(engine::Row row) const;
  const IntervalSet* find(Hash hash) const;

  BoxLayout layout_;
  std::size_t filings_ = 0;
  std::array<Segment, std::size_t{1} << segment_bits> segments_;
};

}  // namespace tuplegrid::browser
