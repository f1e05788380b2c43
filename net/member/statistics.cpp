#include "net/member/server/acceptor.h"

namespace tuplegrid {

void net::Member::measure(Statistics& totals, const StatisticsOptions& options) const {
  if (const auto journal = journal_.lock()) {
    const JournalStatistics own = journal->statistics();
    JournalStatistics& sum = totals.journal ? *totals.journal : totals.journal.emplace();
    sum.written_bytes += own.written_bytes;
    sum.syncs.add(own.syncs);
  }
  for (const auto& shard : shards_) {
    if (const auto visit = shard->enter()) visit->measure(totals);
    for (Shard::AgeCursor cursor; options.ages; std::this_thread::yield()) {
      const auto visit = shard->enter();
      if (!visit || !visit->measure_ages(totals, cursor)) break;
    }
  }
}

Statistics Server::statistics(const StatisticsOptions& options) const {
  Statistics totals;
  for (const auto& member : acceptor_->members()) member->measure(totals, options);
  return totals;
}

}  // namespace tuplegrid
