#pragma once

#include "net/protocol/link.h"
#include "tests/simulator/cluster.h"

namespace tuplegrid::simulator {

/// The real Router, over the simulated network, for the actor's use alone. It begins at `home`. If
/// that is where the actor is, it may use the SEEDED scope of the member that runs there now.
std::unique_ptr<net::Link> open_link(Cluster& cluster, Actor& actor, const Machine& home);

}  // namespace tuplegrid::simulator
