#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/space_store.h"

namespace tuplegrid::engine {

/// Walks a table's matching rows in the order of their ids, a step at a time, with any writes
/// between the steps. It passes over rows that lie beyond its horizon, and those that had
/// expired when it began.
///
/// With the store's horizon it sees one instant, provided that whoever drives it
/// takes the old value of each row that a write changes while the scan still `owes` it.
class Scan {
 public:
  /// Given an order and a limit, it may pass over rows that can't be among the first.
  Scan(SpaceStore& space, std::shared_ptr<const Predicate> predicate, const Horizon& horizon,
       Time now, std::span<const OrderTerm> order = {}, std::uint64_t limit = UINT64_MAX);

  bool done() const { return position_ >= end_; }

  /// Some more matching rows, perhaps none. It takes well under a millisecond, or judges one row.
  /// Throws `filter_failed`.
  std::span<const Stored* const> step();

  bool owes(const Stored& stored, const Extras& extras) const {
    return stored.id >= position_ && stored.lies_within(horizon_) &&
           (stored.locked != 0 || !extras.has_expired(start_));
  }

 private:
  bool sees(const Stored& stored) const {
    return stored.lies_within(horizon_) && !space_.has_expired(stored, start_);
  }
  void choose_ids();
  void gather_rows();
  void judge_rows();

  SpaceStore& space_;
  std::shared_ptr<const Predicate> predicate_;
  Horizon horizon_;
  Time start_;
  std::optional<std::vector<RowId>> candidates_;
  RowId position_ = 0;
  RowId end_;
  /// How many rows the filter is expected to get through in a step.
  std::size_t stride_ = Table::chunk_rows;

  std::vector<RowId> ids_;
  std::vector<const Stored*> found_;
  std::vector<Row> rows_;
  std::vector<std::uint32_t> matching_;
};

}  // namespace tuplegrid::engine
