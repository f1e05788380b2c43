#include "net/member/acceptor.h"

namespace tuplegrid {

Statistics net::Member::statistics(const StatisticsOptions& options) const {
  Statistics totals;
  if (const auto journal = journal_.lock()) totals.journal = journal->statistics();
  for (const auto& shard : shards_) {
    if (const auto visit = shard->enter()) visit->measure(totals);
    for (Shard::AgeCursor cursor; options.ages; std::this_thread::yield()) {
      const auto visit = shard->enter();
      if (!visit || !visit->measure_ages(totals, cursor)) break;
    }
  }
  return totals;
}

Statistics Server::statistics(const StatisticsOptions& options) const {
  return acceptor_->member()->statistics(options);
}

}  // namespace tuplegrid
