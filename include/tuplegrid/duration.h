#pragma once

#include <chrono>

namespace tuplegrid {

using Duration = std::chrono::nanoseconds;
inline constexpr Duration no_wait = Duration::zero();
inline constexpr Duration forever = Duration::max();

}  // namespace tuplegrid
