#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

// How the shell reads a line, and what it offers to complete one with.

namespace tuplegrid::cli {

/// The command's words. Quotes group them as in sh, except that what follows SPACE, where that is a
/// filter, fields or JSON, is one word as it stands, up to the first option.
std::vector<std::string> split_line(std::string_view line);

/// What the word that starts with `start` could be, after `before` on its line.
std::vector<std::string> completions(const Grid& grid, std::string_view before,
                                     std::string_view start);

}  // namespace tuplegrid::cli
