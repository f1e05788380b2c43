#pragma once

#include <cstdint>

namespace tuplegrid::net {

/// Three quarters of what the machine, and each control group that this process is in, allows.
std::uint64_t default_memory_limit();

}  // namespace tuplegrid::net
