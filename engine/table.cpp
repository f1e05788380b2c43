#include "engine/table.h"

#include <cstring>

namespace tuplegrid::engine {
namespace {

bool is_large(std::size_t size) { return size > RowPool::largest_pooled; }

void copy_row(Stored& stored, Row row) {
  std::memcpy(reinterpret_cast<char*>(&stored) + Stored::header_bytes, row.data(), row.size());
}

}  // namespace

Table::Table(std::shared_ptr<const Schema> schema)
    : schema_(std::move(schema)),
      key_columns_(schema_->key()),
      index_(pool_, [this](const Stored& stored) {
        return KeyRef::within(stored.row(), *schema_).hash();
      }) {}

Table::~Table() {
  for (const auto& chunk : chunks_) {
    for (std::size_t at = 0; chunk->large_rows > 0; ++at) {
      if (chunk->rows[at] != nullptr) free(*chunk->rows[at]);
    }
  }
}

RowId Table::take_id() {
  if (free_ids_.empty()) {
    if (end_ == chunks_.size() * chunk_rows) chunks_.push_back(std::make_unique<Chunk>());
    return end_++;
  }
  const RowId id = free_ids_.back();
  free_ids_.pop_back();
  return id;
}

Stored& Table::allocate(const Stored& header, Row row) {
  const std::size_t size = Stored::header_bytes + row.size();
  Stored& stored = *new (pool_.allocate(size)) Stored(header);
  copy_row(stored, row);
  Chunk& chunk = *chunks_[stored.id / chunk_rows];
  chunk.rows[stored.id % chunk_rows] = &stored;
  if (is_large(size)) ++chunk.large_rows;
  entry_bytes_ += size;
  return stored;
}

void Table::free(Stored& stored) {
  const std::size_t size = stored.size();
  if (is_large(size)) --chunks_[stored.id / chunk_rows]->large_rows;
  entry_bytes_ -= size;
  pool_.free(&stored, size);
}

Stored& Table::insert(const KeyRef& key, Row row, PartitionId partition, OrderStamp order) {
  Stored& stored = allocate({.order = order, .id = take_id(), .partition = partition}, row);
  index_.insert(key.hash(), &stored);
  ++size_;
  return stored;
}

Stored& Table::replace(const KeyRef& key, Stored& stored, Row row) {
  if (RowPool::rounded(stored.size()) == RowPool::rounded(Stored::header_bytes + row.size())) {
    entry_bytes_ += row.size() - stored.row().size();
    copy_row(stored, row);
    return stored;
  }
  Stored& moved = allocate(stored, row);
  index_.replace(key.hash(), &stored, &moved);
  free(stored);
  return moved;
}

void Table::erase(const KeyRef& key, Stored& stored) {
  index_.erase(key.hash(), &stored);
  chunks_[stored.id / chunk_rows]->rows[stored.id % chunk_rows] = nullptr;
  free_ids_.push_back(stored.id);
  entry_bytes_ -= stored.has_extras * sizeof(Extras);
  free(stored);
  if (--size_ > 0) return;
  end_ = 0;
  free_ids_.clear();
  if (chunks_.size() == 1) return;
  chunks_.resize(1);
  extras_bytes_ = chunks_[0]->extras ? sizeof *chunks_[0]->extras : 0;
  free_ids_.shrink_to_fit();
  index_.shrink();
}

void Table::set_extras(Stored& stored, const Extras& extras) {
  entry_bytes_ -= stored.has_extras * sizeof(Extras);
  stored.has_extras = extras == Extras() ? 0 : 1;
  entry_bytes_ += stored.has_extras * sizeof(Extras);
  if (stored.has_extras == 0) return;
  Chunk& chunk = *chunks_[stored.id / chunk_rows];
  if (!chunk.extras) {
    chunk.extras = std::make_unique<std::array<Extras, chunk_rows>>();
    extras_bytes_ += sizeof *chunk.extras;
  }
  (*chunk.extras)[stored.id % chunk_rows] = extras;
}

}  // namespace tuplegrid::engine
