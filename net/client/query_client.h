#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "net/client/space_client.h"
#include "tuplegrid/filter.h"

namespace tuplegrid::net {

/// Reads the shards' parts of a query one after the other, or merges them by rank.
class QueryClient {
 public:
  QueryClient(std::shared_ptr<SpaceClient> space, const Filter& filter,
              const QueryOptions& options);
  ~QueryClient();

  std::optional<Entry> next();

 private:
  /// The unread rest of the shard's page, which is empty only at the end of its part.
  engine::Reader& unread(ShardId shard);
  std::optional<ShardId> next_shard();
  void close();

  std::shared_ptr<SpaceClient> space_;
  HandleId handle_ = 0;
  RoutePointer route_;
  std::uint64_t remaining_;
  std::vector<Call> pages_;
  std::vector<engine::Reader> readers_;
};

}  // namespace tuplegrid::net
