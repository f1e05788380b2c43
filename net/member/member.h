#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "net/member/journal_thread.h"
#include "net/member/shard_thread.h"
#include "net/shard/catalog.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

inline Error ends_with_its_program() {
  return {ErrorCode::invalid_argument, "this grid ends with the program that it is part of"};
}

struct MemberSetup {
  MemberOptions options{};
  /// How long the shards' loops poll.
  Duration poll = no_wait;
  /// What makes changes safe: a journal, something else, or nothing.
  std::optional<JournalOptions> journal{};
  CommitterFactory make_committer{};
  std::function<void()> on_shutdown{};
  /// Where it is served, if it is.
  std::string address{};
  /// For one group of a cluster's member: makes each shard's Replicator of its journal's committer,
  /// or of null. The groups share one budget.
  std::function<std::unique_ptr<Committer>(ShardThread&, ShardId, std::uint64_t data,
                                           std::unique_ptr<Committer>)>
      make_replicator{};
  std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
};

/// A whole grid's shards and the definitions that they all have, or in a cluster one member's
/// shards for one group.
class Member : public std::enable_shared_from_this<Member> {
 public:
  /// The member stops, and frees its data and its folder, when the last copy of this pointer ends.
  /// One from `shared_from_this` only keeps it safe to call.
  static std::shared_ptr<Member> start(const MemberSetup& setup);

  explicit Member(const MemberSetup& setup);
  ~Member() { stop(); }

  std::size_t shard_count() const { return shards_.size(); }
  ShardThread& shard(ShardId id) const { return *shards_[id]; }

  std::size_t max_tuple_bytes() const { return max_tuple_bytes_; }

  /// Random, and the same for as long as the data lasts.
  std::uint64_t data_id() const { return grid_; }

  /// The spaces that it started with.
  const Catalog& recovered_spaces() const { return catalog_.value(); }

  /// Any request but `hello`, from any thread that isn't in a shard.
  void submit(ShardId shard, Sender sender, const Request& request);

  void end_revoked_sessions() const;

  /// Adds its figures to these.
  void measure(Statistics& totals, const StatisticsOptions& options) const;

 private:
  void stop();
  void administer(ShardId shard, const Sender& sender, const Request& request);
  std::string change_catalog(const Request& request);
  engine::Buffer start_backup(engine::SessionId session);
  template <class Change>
  void in_all_shards(Change change);

  std::vector<std::unique_ptr<ShardThread>> shards_;
  std::uint64_t grid_ = random_id();
  std::size_t max_tuple_bytes_;
  MemberInfo info_;
  std::weak_ptr<JournalThread> journal_;
  std::mutex catalog_mutex_;
  std::optional<Catalog> catalog_;
  std::function<void()> on_shutdown_;
};

}  // namespace tuplegrid::net
