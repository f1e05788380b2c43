#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/filter/box.h"
#include "engine/table.h"

namespace tuplegrid::engine {

/// Lets a scan pass over most rows without loading them.
///
/// Rows suit access by key, and columns suit scans. So the columns that scans ask about are copied,
/// as 8-byte sketches, when a scan first reaches them. A write only marks its row, and the next
/// scan sketches that row again. The columns used least lately make way for others.
class SketchCache {
 public:
  explicit SketchCache(const Table& table) : table_(table) {}

  /// Whether `sift` would pay.
  bool suits(std::span<const Box> boxes) const;

  /// Appends, ascending, the ids in the chunk whose rows may lie in one of the boxes.
  void sift(std::size_t chunk, std::span<const Box> boxes, std::vector<RowId>& ids);

  void mark_written(RowId id) {
    if (id / 64 < stale_.size()) stale_[id / 64] |= std::uint64_t{1} << (id % 64);
  }

  void clear();

 private:
  using Sketches = std::array<std::uint64_t, Table::chunk_rows>;
  struct CachedColumn {
    Column column;
    Type type;
    std::vector<std::unique_ptr<Sketches>> chunks;
    std::uint64_t last_use = 0;
  };

  void refresh(std::size_t chunk);
  CachedColumn& column_for(const Constraint& constraint);
  const Sketches& sketches(std::size_t chunk, const Constraint& constraint);
  std::uint64_t sketch_at(std::size_t id, const CachedColumn& cached) const;

  const Table& table_;
  std::vector<CachedColumn> columns_;
  std::vector<std::uint64_t> stale_;
  std::uint64_t uses_ = 0;
};

}  // namespace tuplegrid::engine
