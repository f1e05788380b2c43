#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/import/options.h"
#include "cli/import/source.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::cli {

struct Layout {
  char delimiter = ',';
  /// Zero if there is no header.
  std::uint64_t header_line = 0;
  /// Whether something above the header is passed over that the user hasn't been asked about.
  bool skips_title = false;
  /// One for each column. Empty where the header has none.
  std::vector<std::string> headings;
};

/// Finds the delimiter and the header from a file's first rows, and fails if they leave doubt.
/// `declared` has the fields of the space, if it exists.
Layout find_layout(Source& source, const FileOptions& options, const std::vector<Field>& declared);

}  // namespace tuplegrid::cli
