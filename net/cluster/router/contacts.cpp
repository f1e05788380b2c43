#include "net/cluster/router/contacts.h"

namespace tuplegrid::net {

using engine::PartitionId;

Route Routes::make(const std::string& group) const {
  const PartitionTable& table = topology_.table(group);
  Route route;
  std::map<NodeName, ShardId> shards;
  for (PartitionId partition = 0; partition < engine::partition_count; ++partition) {
    const Placement& placement = table.placements[partition];
    const NodeName node = placement.primary() != 0
                              ? table.node(group, placement.primary(), partition)
                              : NodeName{group};
    const auto [shard, is_new] = shards.try_emplace(node, route.legs.size());
    if (is_new) route.legs.push_back({{}, node});
    Route::Leg& leg = route.legs[route.shards[partition] = shard->second];
    leg.partitions.set(partition);
    leg.epoch = std::max(leg.epoch, placement.epoch);
    route.epochs.push_back(placement.epoch);
  }
  return route;
}

void Routes::adopt(Topology topology) {
  topology_ = std::move(topology);
  for (auto& [group, route] : current_) {
    Route made = make(group);
    if (moved_between(*route, made, engine::all_partitions).any())
      route = std::make_shared<Route>(std::move(made));
  }
}

const RoutePointer& Routes::of(std::string_view group) {
  if (!used_.contains(group)) used_.emplace(group);
  return peek(group);
}

const RoutePointer& Routes::peek(std::string_view group) {
  if (const auto found = current_.find(group); found != current_.end()) return found->second;
  const std::string name(group);
  return current_[name] = std::make_shared<Route>(make(name));
}

std::vector<RoutePointer> Routes::all() {
  std::vector<RoutePointer> routes;
  for (const auto& [group, table] : topology_.tables) {
    if (std::ranges::any_of(table->placements, &Placement::primary)) routes.push_back(peek(group));
  }
  return routes;
}

std::vector<std::string> Routes::addresses() const {
  std::vector<std::string> addresses;
  for (const auto& [group, table] : topology_.tables) {
    for (const auto& [member, holder] : table->holders) addresses.push_back(holder.address);
  }
  return addresses;
}

const RoutePointer& Routes::seeded(const std::string& group, MemberId member,
                                   std::size_t shard_count) {
  RoutePointer& route = seeded_[group];
  if (route != nullptr) return route;
  of(group);
  Route made = *Route::even(shard_count);
  for (std::size_t shard = 0; shard < shard_count; ++shard)
    made.legs[shard].node = {group, member, static_cast<ShardId>(shard)};
  made.epochs.resize(engine::partition_count);
  made.is_seeded = true;
  return route = std::make_shared<Route>(std::move(made));
}

engine::PartitionSet moved_between(const Route& earlier, const Route& later,
                                   const engine::PartitionSet& partitions) {
  engine::PartitionSet moved;
  if (&earlier == &later) return moved;
  engine::for_each_partition(partitions, [&](PartitionId one) {
    moved[one] =
        earlier.epochs[one] != later.epochs[one] ||
        earlier.legs[earlier.shards[one]].node.member != later.legs[later.shards[one]].node.member;
  });
  return moved;
}

}  // namespace tuplegrid::net
