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

  /// A GET browser has returned all that the shard had, up to this version, or 0.
  void exhausted(const Route& route, ShardId shard, Version version);

 private:
  using Returned = absl::flat_hash_map<std::string, Version>;

  browser::BrowserKind kind_;
  TimeScope scope_;
  std::vector<std::uint64_t> marks_;
  std::vector<Returned> by_shard_;
  /// From before the last opening, until each shard has been exhausted since.
  Returned earlier_;
  std::vector<bool> is_exhausted_;
};

}  // namespace tuplegrid::net
