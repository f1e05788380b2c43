#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/import/spelling.h"

namespace tuplegrid::cli {

/// What the user said about a file. What is empty is worked out from the file.
struct FileOptions {
  std::vector<std::string> null_words;
  bool all_text = false;
  std::optional<char> delimiter;
  std::optional<bool> has_quotes;
  std::optional<bool> skips_repeated_header;
  /// Zero if the file has no header.
  std::optional<std::uint64_t> header_line;
  /// The rows of data lie between these, inclusive.
  std::optional<std::uint64_t> first_line;
  std::optional<std::uint64_t> last_line;
  std::optional<Style> decimal;
  std::optional<Style> date_order;
};

}  // namespace tuplegrid::cli
