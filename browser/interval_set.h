#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/filter/box.h"

namespace tuplegrid::browser {

/// A box's extent on up to two columns. A column that isn't used has the full range.
struct Interval {
  engine::SketchRange first;
  engine::SketchRange second;
  /// The first column's bounds if it holds bytes, for texts that begin alike and share a sketch.
  std::string_view low_bytes;
  std::optional<std::string_view> high_bytes;
};

/// A row's values in the same columns.
struct IntervalPoint {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  std::string_view bytes;
  bool operator==(const IntervalPoint&) const = default;
};

inline bool holds(engine::SketchRange range, std::uint64_t sketch) {
  return sketch - range.low <= range.high - range.low;
}

/// Finds the intervals around a point. It keeps pointers to them, and changes in logarithmic time.
class IntervalSet {
 public:
  using Visitor = absl::FunctionRef<void(const Interval&)>;

  explicit IntervalSet(const Interval& interval);
  IntervalSet(IntervalSet&& other) noexcept;
  ~IntervalSet();

  /// A set is never empty: its owner drops it instead of erasing the last interval.
  bool has_one() const { return tree_ == nullptr; }

  void insert(const Interval& interval);
  void erase(const Interval& interval);

  /// Visits every interval that holds the point. One that doesn't is visited only if it is alone.
  void stab(const IntervalPoint& point, Visitor visit) const {
    if (holds(hull_, point.first)) stab_inside_hull(point, visit);
  }

 private:
  class Node;

  void stab_inside_hull(const IntervalPoint& point, Visitor visit) const;

  // Kept inline, so that most points are dismissed by the cache line that the set was found in.
  engine::SketchRange hull_;
  // Most values of an IN list have one interval, and then cost no allocation.
  const Interval* only_;
  std::unique_ptr<Node> tree_;
};

}  // namespace tuplegrid::browser
