#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/filter/declaration.h"
#include "engine/ids.h"
#include "engine/value/buffer.h"

namespace tuplegrid::engine {

/// Appends bytes that order as the value does. No value's bytes begin with another's, and unless
/// descending, the first is neither 0x00 nor 0xFF.
void append_sortable(Buffer& out, ValueView value, bool descending = false);

/// Appends the row's place in an `order_by`, with ties going to the older entry.
void append_rank(Buffer& out, std::span<const OrderTerm> terms, Row row, OrderStamp order);

/// Sortable bytes and the row that they stand for. The first 20 are kept as integers, so that an
/// order stamp, or a number with one, compares in a step or two and allocates nothing.
class SortKey {
 public:
  SortKey(std::string_view bytes, RowId id);

  RowId id() const { return id_; }

  /// About what it takes in a B-tree.
  std::size_t footprint() const { return 48 + (rest_ ? 64 + rest_->size() : 0); }

  /// The bytes, padded with zeros.
  void append_to(Buffer& out) const;

  bool same_bytes(const SortKey& other) const { return std::is_eq(compare_bytes(other)); }
  bool operator<(const SortKey& other) const {
    if (first_ != other.first_) return first_ < other.first_;
    const auto order = compare_bytes(other);
    return std::is_eq(order) ? id_ < other.id_ : std::is_lt(order);
  }

 private:
  static constexpr std::size_t head_bytes = 20;

  std::string_view rest() const { return rest_ ? *rest_ : std::string_view(); }
  std::strong_ordering compare_bytes(const SortKey& other) const {
    if (first_ != other.first_) return first_ <=> other.first_;
    if (second_ != other.second_) return second_ <=> other.second_;
    return third_ != other.third_ ? third_ <=> other.third_ : rest() <=> other.rest();
  }

  std::uint64_t first_;
  std::uint64_t second_;
  std::uint32_t third_;
  RowId id_;
  std::unique_ptr<std::string> rest_;
};

}  // namespace tuplegrid::engine
