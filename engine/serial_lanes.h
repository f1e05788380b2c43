#pragma once

#include <absl/container/btree_set.h>

#include <optional>

#include "engine/sort_key.h"
#include "engine/stored.h"

namespace tuplegrid::engine {

/// A space's entries by their `serial_by` value and then by age. One whose value is NULL is in no
/// lane, and waits for nobody.
class SerialLanes {
 public:
  SerialLanes(Column column, Type type) : column_(column), type_(type) {}

  /// Sets the entry's `behind_another`. If it has taken the lead from another entry, gives that.
  std::optional<RowId> add(Stored& stored);

  /// If the entry led its lane, gives the one that now does.
  std::optional<RowId> remove(const Stored& stored);

  bool same_place(const Stored& stored, Row row, OrderStamp order) const {
    return stored.order == order && stored.row().raw(column_) == row.raw(column_);
  }

  std::size_t bytes() const { return 48 * keys_.size(); }

 private:
  std::optional<RowId> leader(ValueView value);
  SortKey key_for(ValueView value, OrderStamp order, RowId id);

  Column column_;
  Type type_;
  absl::btree_set<SortKey> keys_;
  Buffer scratch_;
};

}  // namespace tuplegrid::engine
