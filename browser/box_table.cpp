#include "browser/box_table.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <utility>

#include "engine/value/order.h"

namespace tuplegrid::browser {
namespace {

using engine::Box;
using engine::Constraint;
using engine::Row;

// A smaller table stays in the cache, where hashing a row twice costs more than it saves.
constexpr std::size_t filings_worth_prefetching = 4096;

inline std::uint64_t extend_hash(std::uint64_t hash, ValueView value) {
  // A number's sketch is exact, and the same for 0.0 and -0.0.
  return has_bytes(value.type()) ? absl::HashOf(hash, value.bytes())
                                 : absl::HashOf(hash, engine::sketch(value));
}

}  // namespace

BoxTable::BoxTable(BoxLayout layout) : layout_(std::move(layout)) {}

Interval BoxTable::interval_of(const Box& box) const {
  Interval interval;
  if (layout_.ranged.empty()) return interval;
  const Constraint& first = *box.find(layout_.ranged[0].column);
  interval.first = first.sketch_range();
  if (layout_.ranged.size() > 1) {
    interval.second = box.find(layout_.ranged[1].column)->sketch_range();
  }
  if (has_bytes(first.type)) {
    if (first.low) interval.low_bytes = first.low->value.view().bytes();
    if (first.high) interval.high_bytes = first.high->value.view().bytes();
  }
  return interval;
}

void BoxTable::insert(const Box& box, const Interval& interval) {
  for (const Hash hash : hashes_of(box)) {
    const auto [place, is_new] = segments_[segment_of(hash)].try_emplace(hash, interval);
    if (!is_new) place->second.insert(interval);
    ++filings_;
  }
}

void BoxTable::erase(const Box& box, const Interval& interval) {
  for (const Hash hash : hashes_of(box)) {
    Segment& segment = segments_[segment_of(hash)];
    const auto place = segment.find(hash);
    if (place->second.has_one()) {
      segment.erase(place);
      if (segment.size() < segment.capacity() / 8) segment.rehash(0);
    } else {
      place->second.erase(interval);
    }
    --filings_;
  }
}

void BoxTable::prefetch(Row row) const {
  if (filings_ < filings_worth_prefetching || layout_.hashed.empty()) return;
  const Hash hash = hash_of(row);
  segments_[segment_of(hash)].prefetch(hash);
}

void BoxTable::search(Row row, Row other, IntervalSet::Visitor visit) const {
  // Both lookups start before either result is used, so that their cache misses overlap.
  const Hash hash = hash_of(row);
  const Hash other_hash = other ? hash_of(other) : hash;
  const IntervalSet* set = find(hash);
  const IntervalSet* other_set = other_hash == hash ? set : find(other_hash);

  IntervalPoint point;
  if (set != nullptr) {
    point = point_of(row);
    set->stab(point, visit);
  }
  if (other && other_set != nullptr) {
    const IntervalPoint other_point = point_of(other);
    if (other_set != set || other_point != point) other_set->stab(other_point, visit);
  }
}

std::vector<BoxTable::Hash> BoxTable::hashes_of(const Box& box) const {
  std::vector<Hash> hashes{0};
  for (const BoxLayout::Term term : layout_.hashed) {
    const Constraint& constraint = *box.find(term.column);
    for (const Hash hash : std::exchange(hashes, {})) {
      if (constraint.wants_null) hashes.push_back(extend_hash(hash, {}));
      for (const Value& value : constraint.one_of) hashes.push_back(extend_hash(hash, value));
    }
  }
  // Two values may share a hash, and a set takes an interval once.
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return hashes;
}

inline BoxTable::Hash BoxTable::hash_of(Row row) const {
  Hash hash = 0;
  for (const BoxLayout::Term term : layout_.hashed) {
    hash = extend_hash(hash, row.value(term.column, term.type));
  }
  return hash;
}

inline IntervalPoint BoxTable::point_of(Row row) const {
  IntervalPoint point;
  if (layout_.ranged.empty()) return point;
  const ValueView first = row.value(layout_.ranged[0].column, layout_.ranged[0].type);
  point.first = engine::sketch(first);
  if (has_bytes(first.type())) point.bytes = first.bytes();
  if (layout_.ranged.size() > 1) {
    point.second = engine::sketch(row.value(layout_.ranged[1].column, layout_.ranged[1].type));
  }
  return point;
}

inline const IntervalSet* BoxTable::find(Hash hash) const {
  const Segment& segment = segments_[segment_of(hash)];
  const auto place = segment.find(hash);
  return place == segment.end() ? nullptr : &place->second;
}

}  // namespace tuplegrid::browser
