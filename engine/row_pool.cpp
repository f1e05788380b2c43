#include "engine/row_pool.h"

#include <sys/mman.h>

#include <new>
#include <utility>

#include "engine/value/buffer.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace tuplegrid::engine {
namespace {

constexpr std::size_t page_bytes = std::size_t{32} << 10;
constexpr std::size_t arena_bytes = std::size_t{2} << 20;

std::size_t offset_in_arena(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % arena_bytes;
}

char* map_arena(bool huge) {
  void* mapped =
      mmap(nullptr, 2 * arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = arena_bytes - offset_in_arena(mapped);
  char* const arena = static_cast<char*>(mapped) + before;
  munmap(mapped, before);
  if (before < arena_bytes) munmap(arena + arena_bytes, arena_bytes - before);
  madvise(arena, arena_bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return arena;
}

}  // namespace

struct RowPool::Page : ListNode<> {
  char* freed = nullptr;     // Each freed block begins with the address of the next.
  std::uint32_t unused = 0;  // Where the blocks that were never given out begin.
  std::uint32_t live = 0;
};

// It lies at the start of its own first page.
struct alignas(128) RowPool::Arena : ListNode<> {
  std::array<Page, arena_bytes / page_bytes> pages;
  std::size_t pages_in_use = 0;

  static Arena& around(void* address) {
    return *reinterpret_cast<Arena*>(static_cast<char*>(address) - offset_in_arena(address));
  }
  char* start_of(const Page& page) {
    return reinterpret_cast<char*>(this) + (&page - pages.data()) * page_bytes;
  }
  void unmap() {
    this->~Arena();
    ASAN_UNPOISON_MEMORY_REGION(this, arena_bytes);
    munmap(this, arena_bytes);
  }
};

RowPool::~RowPool() {
  arenas_.for_each([](Arena& arena) { arena.unmap(); });
}

IntrusiveList<RowPool::Page>* RowPool::pages_with_room(std::size_t size) {
  if (size <= largest_pooled) return &with_room_[size / step];
  return size == segment_bytes ? with_room_.data() : nullptr;
}

void* RowPool::allocate(std::size_t size) {
  size = rounded(size);
  bytes_ += size;
  IntrusiveList<Page>* const pages = pages_with_room(size);
  if (pages == nullptr) return operator new(size);
  if (pages->empty()) pages->push_front(fresh_page());
  Page& page = pages->front();
  char* block = page.freed;
  if (block == nullptr) {
    block = Arena::around(&page).start_of(page) + page.unused;
    page.unused += size;
  }
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  if (page.freed != nullptr) page.freed = load<char*>(block);
  ++page.live;
  if (page.freed == nullptr && page.unused + size > page_bytes) page.unlink();
  return block;
}

void RowPool::free(void* block, std::size_t size) {
  size = rounded(size);
  bytes_ -= size;
  IntrusiveList<Page>* const pages = pages_with_room(size);
  if (pages == nullptr) return operator delete(block);
  Page& page = Arena::around(block).pages[offset_in_arena(block) / page_bytes];
  store(static_cast<char*>(block), page.freed);
  page.freed = static_cast<char*>(block);
  ASAN_POISON_MEMORY_REGION(block, size);
  if (--page.live == 0) {
    retire(page);
  } else if (!page.is_linked()) {
    pages->push_front(page);
  }
}

RowPool::Page& RowPool::fresh_page() {
  if (empty_pages_.empty()) {
    // A small table's one arena stays as small as what it holds.
    Arena& arena = *new (map_arena(!arenas_.empty())) Arena;
    arenas_.push_back(arena);
    for (Page& page : arena.pages) empty_pages_.push_back(page);
  }
  Page& page = empty_pages_.pop_front();
  Arena& arena = Arena::around(&page);
  ++arena.pages_in_use;
  if (&arena == spare_) spare_ = nullptr;
  page.freed = nullptr;
  page.unused = &page == arena.pages.data() ? sizeof(Arena) : 0;
  return page;
}

void RowPool::retire(Page& page) {
  empty_pages_.push_front(page);
  Arena& arena = Arena::around(&page);
  if (--arena.pages_in_use > 0) return;
  // One empty arena is kept, or a table whose size hovers at an arena's edge would thrash.
  if (Arena* surplus = std::exchange(spare_, &arena)) surplus->unmap();
}

}  // namespace tuplegrid::engine
