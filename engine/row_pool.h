#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/intrusive_list.h"

namespace tuplegrid::engine {

/// A table's memory. Blocks of one size share a page and carry no header, and pages lie in 2 MiB
/// arenas that the kernel can back with huge pages, which spares a random access its TLB miss.
/// An emptied page serves any size, and an emptied arena goes back to the system.
class RowPool {
 public:
  /// Larger blocks come from `operator new`, and must be freed before the pool ends.
  static constexpr std::size_t largest_pooled = 2048;
  /// But for blocks of exactly this size, which key indexes use.
  static constexpr std::size_t segment_bytes = 16384;

  RowPool() = default;
  RowPool(const RowPool&) = delete;
  RowPool& operator=(const RowPool&) = delete;
  ~RowPool();

  /// The size of the block that `allocate` gives.
  static constexpr std::size_t rounded(std::size_t size) { return (size + step - 1) / step * step; }

  void* allocate(std::size_t size);
  void free(void* block, std::size_t size);

  /// What has been allocated and not freed.
  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t step = 16;
  struct Page;
  struct Arena;

  IntrusiveList<Page>* pages_with_room(std::size_t size);
  Page& fresh_page();
  void retire(Page& page);

  std::array<IntrusiveList<Page>, largest_pooled / step + 1> with_room_;
  IntrusiveList<Page> empty_pages_;
  IntrusiveList<Arena> arenas_;
  Arena* spare_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace tuplegrid::engine
