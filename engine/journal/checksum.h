#pragma once

#include <cstdint>
#include <string_view>

namespace tuplegrid::engine {

/// XXH3, as the signed number that SQLite stores.
std::int64_t checksum(std::string_view bytes, std::uint64_t seed);

}  // namespace tuplegrid::engine
