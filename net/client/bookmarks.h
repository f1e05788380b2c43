#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "net/protocol/bodies.h"
#include "net/protocol/link.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {

/// What a browser in a cluster must remember to go on at a new primary with no entry repeated or
/// skipped: where its scope starts in each partition, and what it has returned from within that.
class Bookmarks {
 public:
  Bookmarks(browser::BrowserKind kind, TimeScope scope) : kind_(kind), scope_(scope) {}

  /// For the Selection. Empty until the first opening.
  const std::vector<std::uint64_t>& marks() const { return marks_; }

  void opened(std::span<const Call> calls);

  /// Notes a delivery. False if it is a repeat.
  bool is_news(ShardId shard, const Outcome& outcome, const engine::Schema& schema);

  /// A GET browser has returned all that the shard had up to this version. 0 says nothing.
  void advance(const Route& route, ShardId shard, Version version);

 private:
  struct Delivery {
    Version version = 0;
    engine::PartitionId partition = 0;
  };
  using Returned = absl::flat_hash_map<std::string, Delivery>;

  browser::BrowserKind kind_;
  TimeScope scope_;
  std::vector<std::uint64_t> marks_;
  std::vector<Returned> by_shard_;
};

}  // namespace tuplegrid::net
