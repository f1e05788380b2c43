#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/journal/journal.h"
#include "net/member/shard_thread.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

struct JournalOptions {
  std::filesystem::path folder;
  Log log{};
  /// An SQLite VFS in place of the usual one.
  std::string vfs{};
  /// A checkpoint starts when the records take twice the live data and this much more.
  std::uint64_t slack_bytes = std::uint64_t{8} << 20;
  /// Whether the shards undo nothing when the disk fails, so that all of it is written afterwards.
  bool keeps_all = false;
};

/// Commits for all of a member's shards: whatever they submitted during one sync becomes one record
/// in the next. It also starts checkpoints, sweeps up after them, and sees the shards through a
/// failure of the disk.
class JournalThread : public std::enable_shared_from_this<JournalThread> {
 public:
  /// Fills the empty stores from the folder, and starts their next epoch.
  JournalThread(JournalOptions options, const std::vector<std::unique_ptr<engine::Store>>& stores,
                const engine::RecordFile::Progress& progress);
  ~JournalThread();

  std::uint64_t grid() { return journal_->records().head().grid; }

  JournalStatistics statistics() {
    const std::lock_guard lock(mutex_);
    return statistics_;
  }

  /// The committer of the next shard. The thread starts with the last shard's, and ends, after
  /// syncing what was submitted, when they all have.
  std::unique_ptr<Committer> attach(ShardThread& shard);

 private:
  class Port;
  struct Submitted {
    std::size_t shard;
    Commit commit;
  };
  struct CheckpointState {
    engine::RecordNumber first;
    std::size_t copying_shards;
  };

  void submit(std::size_t shard, Commit& commit);
  void run();
  bool take_group();
  void commit_group();
  void confirm_group();
  void keep_house();
  void tidy();
  std::uint64_t live_bytes() const;
  void outlast_failure(const Error& error);

  JournalOptions options_;
  std::optional<engine::Journal> journal_;
  std::size_t shard_count_;
  std::vector<ShardThread*> shards_;

  std::mutex mutex_;
  std::condition_variable news_;
  std::vector<Submitted> queue_;
  std::vector<engine::Buffer> spare_buffers_;
  /// Commits of transactions whose other commits are in the queue, and which are yet to come.
  int awaited_ = 0;
  /// How many commits must be in the queue for the sleeping thread to be woken.
  std::size_t wanted_ = 0;
  bool sleeping_ = false;
  bool stopping_ = false;
  JournalStatistics statistics_;

  // The thread's own.
  std::vector<Submitted> group_;
  engine::Buffer record_;
  Duration sync_time_{};
  std::size_t queued_at_sync_ = 0;
  std::optional<CheckpointState> checkpoint_;
  std::uint64_t committed_bytes_ = 0;
  bool tidying_ = true;
  bool has_news_to_tidy_ = false;
  bool mark_is_synced_ = true;
  engine::Time next_look_{};
  engine::Time next_mark_sync_{};
  std::thread thread_;
};

}  // namespace tuplegrid::net
