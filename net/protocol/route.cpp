#include "net/protocol/route.h"

#include <map>
#include <mutex>

namespace tuplegrid::net {

RoutePointer Route::even(std::size_t shard_count) {
  static std::mutex mutex;
  // Never destroyed, since a grid may still be closed while the program exits.
  static auto& routes = *new std::map<std::size_t, Route>();
  const std::lock_guard lock(mutex);
  Route& route = routes[shard_count];
  if (route.legs.empty()) {
    route.legs.resize(shard_count);
    for (engine::PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      route.shards[partition] = shard_of(partition, shard_count);
      route.legs[route.shards[partition]].partitions.set(partition);
    }
  }
  return {RoutePointer(), &route};
}

}  // namespace tuplegrid::net
