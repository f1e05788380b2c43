#include "net/client/bookmarks.h"

#include <algorithm>

namespace tuplegrid::net {

using browser::BrowserKind;

void Bookmarks::opened(std::span<const Call> calls) {
  for (Returned& returned : by_shard_) {
    for (auto& [key, version] : returned) earlier_[key] = version;
  }
  by_shard_.assign(calls.size(), {});
  is_exhausted_.assign(calls.size(), false);
  if (!marks_.empty()) return;
  for (const ShardId shard : calls[0].request.route->shards)
    marks_.push_back(calls[shard].answer.count);
}

bool Bookmarks::is_news(ShardId shard, const Outcome& outcome, const engine::Schema& schema) {
  const bool is_snapshot = scope_ == TimeScope::snapshot;
  if (kind_ == BrowserKind::take || (kind_ == BrowserKind::lock && !is_snapshot)) return true;
  std::string key = engine::KeyRef::within(outcome.entry.row, schema).bytes();
  const auto known = earlier_.find(key);
  if (known != earlier_.end() && (is_snapshot || known->second == outcome.entry.version))
    return false;
  by_shard_[shard][std::move(key)] = outcome.entry.version;
  return true;
}

void Bookmarks::exhausted(const Route& route, ShardId shard, Version version) {
  if (version == 0 || kind_ != BrowserKind::get || scope_ == TimeScope::snapshot) return;
  engine::for_each_partition(route.legs[shard].partitions,
                             [&](engine::PartitionId one) { marks_[one] = version; });
  by_shard_[shard].clear();
  is_exhausted_[shard] = true;
  if (std::ranges::count(is_exhausted_, false) == 0) earlier_.clear();
}

}  // namespace tuplegrid::net
