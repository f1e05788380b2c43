#include "browser/query.h"

#include "engine/entry_record.h"

namespace tuplegrid::browser {

Query::Query(Followers& followers, PredicatePointer predicate,
             const engine::PartitionSet& partitions, std::vector<engine::OrderTerm> order,
             std::uint64_t limit)
    : order_(std::move(order)),
      limit_(limit),
      snapshot_(
          followers, std::move(predicate), partitions, followers.now(),
          [this](const auto& stored, const auto& extras) { add(stored, extras); }, order_, limit) {}

void Query::add(const engine::Stored& stored, const engine::Extras& extras) {
  if (limit_ == 0) return;
  if (order_.empty()) {
    engine::Buffer& page = pages_.tail();
    page.append_sized({});
    engine::EntryRecord::of(stored, extras).append_to(page);
    --limit_;
    return;
  }
  scratch_.clear();
  append_rank(scratch_, order_, stored.row(), stored.order);
  engine::SortKey rank(scratch_.view(), 0);
  if (ranked_.size() == limit_) {
    const auto worst = std::prev(ranked_.end());
    if (worst->rank < rank) return;
    ranked_.erase(worst);
  }
  scratch_.clear();
  engine::EntryRecord::of(stored, extras).append_to(scratch_);
  ranked_.insert({std::move(rank), std::string(scratch_.view())});
}

engine::Buffer Query::pop() {
  if (!pages_.empty()) return pages_.pop();
  engine::Buffer page;
  auto entry = ranked_.begin();
  for (; entry != ranked_.end() && page.size() < PageQueue::page_bytes; ++entry) {
    scratch_.clear();
    entry->rank.append_to(scratch_);
    page.append_sized(scratch_.view());
    page.append(entry->record);
  }
  ranked_.erase(ranked_.begin(), entry);
  return page;
}

}  // namespace tuplegrid::browser
