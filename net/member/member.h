#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "net/member/catalog.h"
#include "net/member/journal_thread.h"
#include "net/member/shard_thread.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

struct MemberSetup {
  MemberOptions options{};
  /// How long the shards' loops poll.
  Duration poll = no_wait;
  /// What makes changes safe: a journal, something else, or nothing.
  std::optional<JournalOptions> journal{};
  CommitterFactory make_committer{};
  std::function<void()> on_shutdown{};
};

/// A process's share of a grid: its shards, and the definitions that they all have.
class Member : public std::enable_shared_from_this<Member> {
 public:
  /// The member stops, and frees its data and its folder, when the last copy of this pointer ends.
  /// One from `shared_from_this` only keeps it safe to call.
  static std::shared_ptr<Member> start(const MemberSetup& setup);

  explicit Member(const MemberSetup& setup);
  ~Member() { stop(); }

  std::size_t shard_count() const { return shards_.size(); }
  ShardThread& shard(ShardId id) const { return *shards_[id]; }

  /// Any request but `hello`, from any thread that isn't in a shard.
  void submit(ShardId shard, Sender sender, const Request& request);

  Statistics statistics(const StatisticsOptions& options) const;

 private:
  void stop();
  void administer(ShardId shard, const Sender& sender, const Request& request);
  std::string change_catalog(const Request& request);
  engine::Buffer start_backup(engine::SessionId session);
  template <class Change>
  void in_all_shards(Change change);

  std::vector<std::unique_ptr<ShardThread>> shards_;
  std::uint64_t grid_ = random_id();
  std::weak_ptr<JournalThread> journal_;
  std::mutex catalog_mutex_;
  std::optional<Catalog> catalog_;
  std::function<void()> on_shutdown_;
};

}  // namespace tuplegrid::net
