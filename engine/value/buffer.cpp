#include "engine/value/buffer.h"

#include <algorithm>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {

void Buffer::grow(std::size_t capacity) {
  capacity_ = std::max({capacity, 2 * capacity_, std::size_t{192}});
  auto grown = std::make_unique_for_overwrite<char[]>(capacity_);
  if (size_ > 0) std::memcpy(grown.get(), data_.get(), size_);
  data_ = std::move(grown);
}

void Reader::throw_cut_short() { throw Error(ErrorCode::protocol, "a message is cut short"); }

}  // namespace tuplegrid::engine
