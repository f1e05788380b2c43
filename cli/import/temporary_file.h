#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cli/descriptor.h"

namespace tuplegrid::cli {

/// An empty file in $TMPDIR that has no name, and so goes with the process.
Descriptor temporary_file();

void append(const Descriptor& temporary, std::string_view bytes);

/// Fills `room` with what was written at the offset.
void read_back(const Descriptor& temporary, std::uint64_t offset, std::span<char> room);

}  // namespace tuplegrid::cli
