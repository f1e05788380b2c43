#include "engine/sketch_cache.h"

#include <algorithm>
#include <bit>

#include "engine/value/order.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t max_columns = 8;
constexpr std::size_t max_boxes = 16;
constexpr std::size_t constraints_a_box = 4;
constexpr std::size_t words_a_chunk = Table::chunk_rows / 64;

bool sifts(const Constraint& constraint) {
  return constraint.wants_null || !constraint.one_of.empty() || constraint.low || constraint.high;
}

}  // namespace

bool SketchCache::suits(std::span<const Box> boxes) const {
  return table_.end() > Table::chunk_rows && boxes.size() <= max_boxes &&
         std::ranges::all_of(
             boxes, [](const Box& box) { return std::ranges::any_of(box.constraints, sifts); });
}

void SketchCache::clear() {
  if (columns_.empty()) return;
  columns_.clear();
  stale_.clear();
}

std::uint64_t SketchCache::sketch_at(std::size_t id, const CachedColumn& cached) const {
  const Stored* stored = table_.at(id);
  return stored != nullptr ? sketch(stored->row().value(cached.column, cached.type)) : 0;
}

void SketchCache::refresh(std::size_t chunk) {
  stale_.resize(std::max(stale_.size(), (chunk + 1) * words_a_chunk));
  const auto for_each_stale = [&](auto visit) {
    for (std::size_t word = chunk * words_a_chunk; word < (chunk + 1) * words_a_chunk; ++word) {
      for (std::uint64_t bits = stale_[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + std::countr_zero(bits));
      }
    }
  };
  for_each_stale([&](std::size_t id) { prefetch(table_.at(id)); });
  for (CachedColumn& cached : columns_) {
    if (chunk >= cached.chunks.size() || !cached.chunks[chunk]) continue;
    Sketches& values = *cached.chunks[chunk];
    for_each_stale([&](std::size_t id) { values[id % Table::chunk_rows] = sketch_at(id, cached); });
  }
  std::fill_n(stale_.data() + chunk * words_a_chunk, words_a_chunk, 0);
}

SketchCache::CachedColumn& SketchCache::column_for(const Constraint& constraint) {
  const auto found = std::ranges::find(columns_, constraint.column, &CachedColumn::column);
  if (found != columns_.end()) return *found;
  if (columns_.size() == max_columns) {
    columns_.erase(std::ranges::min_element(columns_, {}, &CachedColumn::last_use));
  }
  return columns_.emplace_back(CachedColumn{constraint.column, constraint.type, {}});
}

const SketchCache::Sketches& SketchCache::sketches(std::size_t chunk,
                                                   const Constraint& constraint) {
  CachedColumn& cached = column_for(constraint);
  cached.last_use = ++uses_;
  cached.chunks.resize(std::max(cached.chunks.size(), chunk + 1));
  std::unique_ptr<Sketches>& values = cached.chunks[chunk];
  if (values) return *values;
  values = std::make_unique_for_overwrite<Sketches>();
  const std::size_t first = chunk * Table::chunk_rows;
  constexpr std::size_t lookahead = 24;
  for (std::size_t at = 0; at < Table::chunk_rows; ++at) {
    prefetch(table_.at(first + (at + lookahead) % Table::chunk_rows));
    (*values)[at] = sketch_at(first + at, cached);
  }
  return *values;
}

void SketchCache::sift(std::size_t chunk, std::span<const Box> boxes, std::vector<RowId>& ids) {
  refresh(chunk);
  std::array<std::uint64_t, words_a_chunk> passed{};
  std::array<std::uint16_t, Table::chunk_rows> left;
  for (const Box& box : boxes) {
    std::size_t count = Table::chunk_rows;
    std::size_t applied = 0;
    for (const Constraint& constraint : box.constraints) {
      if (!sifts(constraint) || count == 0 || applied == constraints_a_box) continue;
      const Sketches& values = sketches(chunk, constraint);
      const auto [low, high] = constraint.sketch_range();
      std::size_t kept = 0;
      // No branch, since none could be predicted: each row is written, and kept if it passes.
      const auto keep_if_inside = [&, low = low, width = high - low](std::uint16_t row) {
        left[kept] = row;
        kept += values[row] - low <= width ? 1 : 0;
      };
      if (applied++ == 0) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < Table::chunk_rows; ++row) keep_if_inside(row);
      } else {
        for (std::size_t at = 0; at < count; ++at) keep_if_inside(left[at]);
      }
      count = kept;
    }
    for (const std::uint16_t row : std::span(left).first(count)) {
      passed[row / 64] |= std::uint64_t{1} << (row % 64);
    }
  }
  for (std::size_t word = 0; word < words_a_chunk; ++word) {
    for (std::uint64_t bits = passed[word]; bits != 0; bits &= bits - 1) {
      ids.push_back(chunk * Table::chunk_rows + word * 64 + std::countr_zero(bits));
    }
  }
}

}  // namespace tuplegrid::engine
