#pragma once

#include "engine/store.h"

namespace tuplegrid::engine {

/// Goes through the entries of some partitions in all of a store's spaces, a step at a time, with
/// any changes between the steps. It meets each entry that is there throughout, as it is by then.
class RowWalk {
 public:
  /// Calls `visit` with a space and an entry, which it may remove, and which tells whether to go
  /// on with this step. False once the walk is over.
  template <class Visit>
  bool step(const Store& store, const PartitionSet& partitions, Visit visit) {
    const auto found = store.spaces().lower_bound(space_);
    if (found == store.spaces().end()) return false;
    const SpaceStore& space = *found->second;
    if (found->first != space_ || row_ == 0) {
      space_ = found->first;
      row_ = 0;
      // Entries that come later are no concern of the walk's, or a busy table would never end.
      end_ = space.size(partitions) > 0 ? space.table().end() : 0;
    }
    for (const RowId stop = row_ + Table::chunk_rows; row_ < std::min(end_, space.table().end());) {
      const Stored* const stored = space.table().at(row_++);
      if (stored != nullptr && partitions[stored->partition] && !visit(space, *stored)) return true;
      if (row_ == stop) return true;
    }
    ++space_;
    row_ = 0;
    return true;
  }

 private:
  SpaceId space_ = 0;
  RowId row_ = 0;
  RowId end_ = 0;
};

}  // namespace tuplegrid::engine
