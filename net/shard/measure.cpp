// What a shard tells of itself for Server::statistics.

#include "net/shard/shard.h"

namespace tuplegrid::net {

void Shard::measure(Statistics& totals) const {
  totals.requests += requests_;
  totals.request_work.add(request_work_);
  totals.memory_bytes += ledger_.store().bytes();
  totals.memory_limit_bytes = memory_.limit_bytes();
  totals.listener_backlog_bytes += listener_budget_.used_bytes();
  if (const Error* failure = ledger_.write_failure()) totals.disk_failure = failure->what();
}

bool Shard::measure_ages(Statistics& totals, AgeCursor& cursor) const {
  constexpr std::uint64_t rows_a_step = 8 * engine::Table::chunk_rows;
  const auto desk = desks_.lower_bound(cursor.space);
  if (desk == desks_.end()) return false;
  const ServedSpace& space = desk->second->space();
  const std::uint64_t first = desk->first == cursor.space ? cursor.row : 0;
  const auto end =
      static_cast<engine::RowId>(std::min<std::uint64_t>(space.table().end(), first + rows_a_step));

  const engine::Time now = scheduler_.now();
  engine::Time oldest = now;
  for (auto id = static_cast<engine::RowId>(first); id < end; ++id) {
    const engine::Stored* const stored = space.table().at(id);
    if (stored == nullptr || !stored->is_available() || !space.store().leads(stored->partition))
      continue;
    oldest = std::min(oldest, engine::Time(stored->order));
  }
  Duration& age = totals.oldest_ready[space.schema().name()];
  age = std::max(age, now - oldest);
  cursor = end < space.table().end() ? AgeCursor{desk->first, end} : AgeCursor{desk->first + 1};
  return true;
}

}  // namespace tuplegrid::net
