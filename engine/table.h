#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/key.h"
#include "engine/key_index.h"
#include "engine/row_pool.h"
#include "engine/stored.h"

namespace tuplegrid::engine {

/// The rows of one space on one shard, by key and by RowId. A Stored may move when it is replaced.
class Table {
 public:
  static constexpr std::size_t chunk_rows = 1024;

  /// Any version of the space's schema serves, since its key never changes.
  explicit Table(std::shared_ptr<const Schema> schema);
  ~Table();

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return pool_.bytes() + end_ * sizeof(void*) + extras_bytes_; }

  /// What the entries alone take, which is close to what they take on disk.
  std::size_t entry_bytes() const { return entry_bytes_; }

  /// Every RowId in use is lower.
  RowId end() const { return end_; }

  /// Null if the id isn't in use.
  Stored* at(RowId id) const { return chunks_[id / chunk_rows]->rows[id % chunk_rows]; }

  /// Whether the rows in the id's chunk may be too large to be copied all at once.
  bool has_large_rows_near(RowId id) const {
    return entry_bytes_ > 256 * size_ || chunks_[id / chunk_rows]->large_rows > 0;
  }

  Stored* find(const KeyRef& key) const {
    return index_.find(key.hash(), [&](const Stored& stored) {
      return key.is_key_of(stored.row(), key_columns_);
    });
  }

  /// The two steps of a look-up's cache misses, for a batch to take side by side.
  void prefetch_slot(const KeyRef& key) const { index_.prefetch_slot(key.hash()); }
  void prefetch_row(const KeyRef& key) const {
    index_.find(key.hash(), [](const Stored& stored) { return stored.prefetch(), true; });
  }

  Stored& insert(const KeyRef& key, Row row, PartitionId partition, OrderStamp order);
  Stored& replace(const KeyRef& key, Stored& stored, Row row);
  void erase(const KeyRef& key, Stored& stored);

  /// False only if no entry has any.
  bool has_extras() const { return extras_bytes_ > 0; }

  Extras extras(const Stored& stored) const {
    if (stored.has_extras == 0) return {};
    return (*chunks_[stored.id / chunk_rows]->extras)[stored.id % chunk_rows];
  }
  void set_extras(Stored& stored, const Extras& extras);

 private:
  struct Chunk {
    std::array<Stored*, chunk_rows> rows{};
    std::unique_ptr<std::array<Extras, chunk_rows>> extras;
    std::size_t large_rows = 0;
  };

  RowId take_id();
  Stored& allocate(const Stored& header, Row row);
  void free(Stored& stored);

  std::shared_ptr<const Schema> schema_;
  std::span<const Column> key_columns_;
  RowPool pool_;
  KeyIndex index_;
  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::deque<RowId> free_ids_;
  RowId end_ = 0;
  std::size_t size_ = 0;
  std::size_t entry_bytes_ = 0;
  std::size_t extras_bytes_ = 0;
};

}  // namespace tuplegrid::engine
