#include "engine/journal/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tuplegrid::engine {

std::int64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return static_cast<std::int64_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

}  // namespace tuplegrid::engine
