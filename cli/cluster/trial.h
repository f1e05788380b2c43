#pragma once

#include <cstddef>
#include <string>

namespace tuplegrid::cli {

/// Runs etcd and members as processes on loopback, with their data in a temporary folder, until a
/// signal comes. They end with this process, however it does.
void run_trial_cluster(std::size_t members, const std::string& first_address);

}  // namespace tuplegrid::cli
