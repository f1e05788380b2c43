#pragma once

#include <string_view>

#include "cli/descriptor.h"

namespace tuplegrid::cli {

/// An empty file in $TMPDIR that has no name, and so goes with the process.
Descriptor temporary_file();

void append(const Descriptor& temporary, std::string_view bytes);

}  // namespace tuplegrid::cli
