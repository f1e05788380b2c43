#include "engine/value/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <tuple>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {

void Buffer::grow(std::size_t capacity) {
  capacity = std::max({capacity, 2 * capacity_, std::size_t{192}});
  // realloc moves a large block's pages instead of copying them.
  auto* const grown = static_cast<char*>(std::realloc(data_.get(), capacity));
  if (grown == nullptr) throw std::bad_alloc();
  std::ignore = data_.release();
  data_.reset(grown);
  capacity_ = capacity;
  // From this size malloc gives a mapping of its own, where a fault for each page would cost more
  // than the bytes.
  constexpr std::size_t least_huge = std::size_t{32} << 20;
  if (capacity < least_huge) return;
  const std::size_t before = reinterpret_cast<std::uintptr_t>(grown) % getpagesize();
  madvise(grown - before, before + capacity, MADV_HUGEPAGE);
}

void Reader::throw_cut_short() { throw Error(ErrorCode::protocol, "a message is cut short"); }

}  // namespace tuplegrid::engine
