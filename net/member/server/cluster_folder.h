#pragma once

// The file in a member's data folder that has the cluster's records as the member last acted on
// them.

#include <filesystem>
#include <optional>

#include "net/cluster/topology.h"

namespace tuplegrid::net {

/// Throws `disk_failed`.
void save_topology(const std::filesystem::path& folder, const Topology& topology);

/// Empty if there is no such file. Throws `damaged`.
std::optional<Topology> load_topology(const std::filesystem::path& file);

}  // namespace tuplegrid::net
