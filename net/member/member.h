#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "net/member/catalog.h"
#include "net/member/shard_thread.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

/// A process's share of a grid: its shards, and the definitions that they all have.
class Member : public std::enable_shared_from_this<Member> {
 public:
  /// The member stops, and frees its data, when the last copy of this pointer ends. One from
  /// `shared_from_this` only keeps it safe to call.
  static std::shared_ptr<Member> start(const MemberOptions& options, Duration poll = no_wait,
                                       const CommitterFactory& make_committer = {});

  Member(const MemberOptions& options, Duration poll, const CommitterFactory& make_committer);

  std::size_t shard_count() const { return shards_.size(); }
  ShardThread& shard(ShardId id) const { return *shards_[id]; }

  /// Any request but `hello`, from any thread that isn't in a shard.
  void submit(ShardId shard, const Sender& sender, const Request& request);

 private:
  std::string administer(const Request& request);
  template <class Change>
  void in_all_shards(Change change);

  std::vector<std::unique_ptr<ShardThread>> shards_;
  std::mutex catalog_mutex_;
  Catalog catalog_;
};

}  // namespace tuplegrid::net
