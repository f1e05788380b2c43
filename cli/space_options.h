#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

// A space's options as flags, for the commands that define, change and list spaces.

namespace tuplegrid::cli {

inline constexpr Parameter fields_parameter{"FIELDS", "The fields, declared as in SQL"};
inline constexpr Parameter index_parameter{"--index F[,F]...",
                                           "An ordered index, for = and ranges (repeats)"};
inline constexpr Parameter hash_index_parameter{"--hash-index F[,F]...",
                                                "A hash index, for = alone (repeats)"};

/// The parameters of `read_space_options`, between a command's own.
std::vector<Parameter> with_space_options(std::vector<Parameter> before,
                                          const std::vector<Parameter>& after);

SpaceOptions read_space_options(const Arguments& arguments);
std::vector<Index> read_indexes(const Arguments& arguments, std::string_view ordered_flag,
                                std::string_view hash_flag);
Labels read_labels(const Arguments& arguments);

/// Reads `region, "order id"`. The quotes are needed only around a comma.
std::vector<std::string> split_names(std::string_view list);

/// The flags that give these options.
std::string to_flags(const SpaceOptions& options);

}  // namespace tuplegrid::cli
