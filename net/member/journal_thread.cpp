#include "net/member/journal_thread.h"

#include <fmt/format.h>

#include "engine/journal/recovery.h"
#include "net/client/client.h"

namespace tuplegrid::net {
namespace {

using namespace std::chrono_literals;

// The commits of one record are copied end to end.
constexpr std::size_t record_target_bytes = std::size_t{64} << 20;
constexpr std::size_t sweep_bytes = std::size_t{2} << 20;
constexpr std::size_t most_spare_buffers = 16;
constexpr auto longest_gathering = 200us;
constexpr auto look_interval = 20ms;
constexpr auto mark_interval = 1s;
constexpr auto retry_interval = 200ms;

}  // namespace

class JournalThread::Port final : public Committer {
 public:
  Port(std::shared_ptr<JournalThread> journal, std::size_t shard)
      : journal_(std::move(journal)), shard_(shard) {}
  void submit(Commit& commit) override { journal_->submit(shard_, commit); }

 private:
  std::shared_ptr<JournalThread> journal_;
  std::size_t shard_;
};

JournalThread::JournalThread(JournalOptions options,
                             const std::vector<std::unique_ptr<engine::Store>>& stores,
                             const engine::RecordFile::Progress& progress)
    : options_(std::move(options)), shard_count_(stores.size()) {
  engine::Recovery recovery(stores);
  journal_.emplace(
      options_.folder, [&](std::string_view record) { recovery.apply(record); }, progress,
      options_.vfs);
  journal_->use_epoch(recovery.begin_epoch(journal_->unused_epoch()));
}

JournalThread::~JournalThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  news_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::unique_ptr<Committer> JournalThread::attach(ShardThread& shard) {
  shards_.push_back(&shard);
  if (shards_.size() == shard_count_) thread_ = std::thread([this] { run(); });
  return std::make_unique<Port>(shared_from_this(), shards_.size() - 1);
}

void JournalThread::submit(std::size_t shard, Commit& commit) {
  std::unique_lock lock(mutex_);
  awaited_ += commit.bundle;
  queue_.push_back({shard, std::exchange(commit, {})});
  if (!spare_buffers_.empty()) {
    commit.changes = std::move(spare_buffers_.back());
    spare_buffers_.pop_back();
  }
  const bool wakes = awaited_ == 0 && queue_.size() >= wanted_ && std::exchange(sleeping_, false);
  lock.unlock();
  if (wakes) news_.notify_one();
}

void JournalThread::run() {
  for (bool running = true; running;) {
    running = take_group();
    try {
      commit_group();
      running ? keep_house() : journal_->sync_mark();
    } catch (const Error& error) {
      outlast_failure(error);
    }
  }
}

// False once the thread is to end with this group.
bool JournalThread::take_group() {
  std::unique_lock lock(mutex_);
  for (Submitted& done : group_) {
    done.commit.changes.clear();
    if (spare_buffers_.size() < most_spare_buffers)
      spare_buffers_.push_back(std::move(done.commit.changes));
  }
  const std::size_t writers = group_.size() + queued_at_sync_;
  group_.clear();
  if ((queue_.empty() || awaited_ > 0) && !stopping_ && !tidying_) {
    sleeping_ = true;
    const auto woken = [&] { return !sleeping_ || stopping_; };
    if (has_news_to_tidy_ || !mark_is_synced_) {
      news_.wait_for(lock, has_news_to_tidy_ ? look_interval : mark_interval, woken);
    } else {
      news_.wait(lock, woken);
    }
    sleeping_ = false;
  }
  // Those whom the last sync let go are likely to write again at once. One sync for them and for
  // those that wait already is quicker for all than one each.
  if (!queue_.empty() && queue_.size() < writers && !stopping_) {
    sleeping_ = true;
    wanted_ = writers;
    news_.wait_for(lock, std::min<Duration>(sync_time_, longest_gathering),
                   [&] { return !sleeping_ || stopping_; });
    sleeping_ = false;
    wanted_ = 0;
  }
  auto end = queue_.begin();
  std::size_t bytes = 0;
  int awaited = 0;
  for (auto next = end; next != queue_.end() && (bytes < record_target_bytes || awaited > 0);) {
    bytes += next->commit.changes.size();
    awaited += next++->commit.bundle;
    if (awaited == 0) end = next;
  }
  group_.assign(std::make_move_iterator(queue_.begin()), std::make_move_iterator(end));
  queue_.erase(queue_.begin(), end);
  return !stopping_ || !queue_.empty();
}

void JournalThread::commit_group() {
  committed_bytes_ = queued_at_sync_ = 0;
  if (group_.empty()) return;
  record_.clear();
  if (group_.size() > 1) {
    for (const Submitted& submitted : group_) record_.append(submitted.commit.changes.view());
  }
  const engine::Buffer& record = group_.size() > 1 ? record_ : group_[0].commit.changes;
  const engine::Time start = system_time();
  journal_->append(record.view());
  sync_time_ = system_time() - start;
  {
    const std::lock_guard lock(mutex_);
    queued_at_sync_ = queue_.size();
    statistics_.written_bytes += record.size();
    statistics_.syncs.add(sync_time_);
  }
  committed_bytes_ = record.size();
  has_news_to_tidy_ = true;
  mark_is_synced_ = false;
  confirm_group();
}

void JournalThread::confirm_group() {
  std::vector<Ticket> tickets(shard_count_);
  for (Submitted& submitted : group_) {
    tickets[submitted.shard] = submitted.commit.ticket;
    submitted.commit.irrevocable.clear();
    if (submitted.commit.ends_checkpoint && checkpoint_) --checkpoint_->copying_shards;
  }
  for (std::size_t id = 0; id < shard_count_; ++id) {
    if (tickets[id] == 0) continue;
    if (const auto shard = shards_[id]->enter()) shard->committed(tickets[id]);
  }
}

void JournalThread::keep_house() {
  if (checkpoint_ && checkpoint_->copying_shards == 0) {
    journal_->records().discard_before(checkpoint_->first);
    checkpoint_.reset();
    tidying_ = true;
  }
  const engine::Time now = system_time();
  if (tidying_ || (has_news_to_tidy_ && now >= next_look_)) {
    next_look_ = now + look_interval / 4;
    tidy();
  }
  if (!mark_is_synced_ && now >= next_mark_sync_) {
    next_mark_sync_ = now + mark_interval;
    journal_->sync_mark();
    mark_is_synced_ = true;
  }
}

// One step, so that commits get their turn in between.
void JournalThread::tidy() {
  has_news_to_tidy_ = false;
  if (checkpoint_) return;
  engine::RecordFile& records = journal_->records();
  // Sweeping must outpace the writers, however large their commits are.
  tidying_ = records.sweep(sweep_bytes + 4 * committed_bytes_);
  if (tidying_) return;
  const std::uint64_t live = live_bytes();
  if (records.used_bytes() <= 2 * live + options_.slack_bytes) {
    // The room that the next round of records and checkpoint would ask for again is kept.
    tidying_ = records.shrink(3 * live + options_.slack_bytes);
    return;
  }
  // A copy that can't be finished would only use up what room is left for writes.
  if (records.room_bytes() < live + live / 4) return;
  checkpoint_ = {records.last() + 1, shard_count_};
  for (ShardThread* thread : shards_) {
    if (const auto shard = thread->enter()) shard->start_checkpoint();
  }
}

std::uint64_t JournalThread::live_bytes() const {
  std::uint64_t bytes = 0;
  for (ShardThread* thread : shards_) {
    if (const auto shard = thread->enter()) bytes += shard->durable_bytes();
  }
  return bytes;
}

void JournalThread::outlast_failure(const Error& error) {
  write_log(options_.log,
            fmt::format("{}; writes to durable spaces are refused for now", error.what()));
  checkpoint_.reset();
  for (ShardThread* thread : shards_) {
    if (const auto shard = thread->enter()) shard->commit_failed(error);
  }
  // The shards have undone all that they submitted, but for what can't be.
  std::vector<Submitted> undone = std::exchange(group_, {});
  for (bool written = false; !written;) {
    std::unique_lock lock(mutex_);
    if (news_.wait_for(lock, retry_interval, [&] { return stopping_; })) return queue_.clear();
    std::ranges::move(std::exchange(queue_, {}), std::back_inserter(undone));
    lock.unlock();
    record_.clear();
    for (const Submitted& submitted : undone)
      record_.append(
          (options_.keeps_all ? submitted.commit.changes : submitted.commit.irrevocable).view());
    try {
      // The log, and records that were given up, may be all the room that there is.
      journal_->records().fold_log();
      while (journal_->records().sweep(sweep_bytes)) journal_->records().fold_log();
      journal_->append(record_.view());
      written = true;
    } catch (const Error&) {
      continue;
    }
  }
  has_news_to_tidy_ = true;
  mark_is_synced_ = false;
  group_ = std::move(undone);
  confirm_group();
  for (ShardThread* thread : shards_) {
    if (const auto shard = thread->enter()) shard->resume();
  }
  write_log(options_.log, fmt::format("{} takes writes again", options_.folder.string()));
}

}  // namespace tuplegrid::net
