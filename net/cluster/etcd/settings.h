#pragma once

#include <string>
#include <vector>

#include "tuplegrid/cluster.h"

namespace tuplegrid::net::etcd {

/// The URLs of the options, each as "SCHEME://HOST:PORT". Throws `invalid_argument` for whatever
/// is wrong with the options and shows without a connection.
std::vector<std::string> checked_urls(const EtcdOptions& options);

}  // namespace tuplegrid::net::etcd
