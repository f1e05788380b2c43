#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/command.h"

namespace tuplegrid::cli {

/// One kind of table in a configuration file. Its keys are named like the parameters: `--threads N`
/// is `threads = 4`, `--memory` is `memory = true`, and one that repeats takes a list.
struct ConfigSection {
  std::span<const Parameter> parameters;
  std::function<void(const Arguments&)> read;
};

/// Reads a TOML file: the keys at its top as `settings`, and each `[spaces.NAME]` as `spaces`, with
/// the name as SPACE. What is wrong in the file, or what a `read` throws, fails with its line.
void read_config_file(const std::string& path, const ConfigSection& settings,
                      const ConfigSection& spaces);

}  // namespace tuplegrid::cli
