#include "net/client/bookmarks.h"

#include <algorithm>

namespace tuplegrid::net {

using browser::BrowserKind;

void Bookmarks::opened(std::span<const Call> calls) {
  const Route& route = *calls[0].request.route;
  for (const Returned& returned : std::exchange(by_shard_, std::vector<Returned>(calls.size()))) {
    for (const auto& [key, delivery] : returned)
      by_shard_[route.shards[delivery.partition]][key] = delivery;
  }
  if (!marks_.empty()) return;
  for (const ShardId shard : route.shards) marks_.push_back(calls[shard].answer.count);
}

bool Bookmarks::is_news(ShardId shard, const Outcome& outcome, const engine::Schema& schema) {
  const bool is_snapshot = scope_ == TimeScope::snapshot;
  if (kind_ == BrowserKind::take || (kind_ == BrowserKind::lock && !is_snapshot)) return true;
  const auto key = engine::KeyRef::within(outcome.entry.row, schema);
  const auto [known, is_new] = by_shard_[shard].try_emplace(key.bytes());
  if (!is_new && (is_snapshot || known->second.version == outcome.entry.version)) return false;
  known->second = {outcome.entry.version, partition_of_key(schema, [&](std::size_t part) {
                     return key.value(part, schema.type(schema.key()[part]));
                   })};
  return true;
}

void Bookmarks::advance(const Route& route, ShardId shard, Version version) {
  if (version == 0 || kind_ != BrowserKind::get || scope_ == TimeScope::snapshot) return;
  engine::for_each_partition(route.legs[shard].partitions, [&](engine::PartitionId one) {
    marks_[one] = std::max(marks_[one], version);
  });
  Returned& returned = by_shard_[shard];
  absl::erase_if(returned, [&](const auto& item) { return item.second.version <= version; });
  if (returned.size() < returned.capacity() / 8) returned.rehash(0);
}

}  // namespace tuplegrid::net
