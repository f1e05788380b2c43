#pragma once

#include "net/cluster/topology.h"

namespace tuplegrid::net {

/// Sets each partition's target among the table's seeders. Copies, and primaries among them, are
/// shared out evenly, on different hosts where there are enough, with as few changes as it can
/// find.
void plan(PartitionTable& table);

}  // namespace tuplegrid::net
