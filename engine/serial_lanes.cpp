#include "engine/serial_lanes.h"

namespace tuplegrid::engine {

SortKey SerialLanes::key_for(ValueView value, OrderStamp order, RowId id) {
  scratch_.clear();
  append_sortable(scratch_, value);
  append_rank(scratch_, {}, {}, order);
  return {scratch_.view(), id};
}

std::optional<RowId> SerialLanes::leader(ValueView value) {
  const auto first = keys_.lower_bound(key_for(value, 0, 0));
  if (first == keys_.end() || key_for(value, UINT64_MAX, 0) < *first) return std::nullopt;
  return first->id();
}

std::optional<RowId> SerialLanes::add(Stored& stored) {
  const ValueView value = stored.row().value(column_, type_);
  stored.behind_another = 0;
  if (value.is_null()) return std::nullopt;
  const std::optional<RowId> former = leader(value);
  keys_.insert(key_for(value, stored.order, stored.id));
  if (!former || leader(value) == stored.id) return former;
  stored.behind_another = 1;
  return std::nullopt;
}

std::optional<RowId> SerialLanes::remove(const Stored& stored) {
  const ValueView value = stored.row().value(column_, type_);
  if (value.is_null()) return std::nullopt;
  keys_.erase(key_for(value, stored.order, stored.id));
  return stored.behind_another == 0 ? leader(value) : std::nullopt;
}

}  // namespace tuplegrid::engine
