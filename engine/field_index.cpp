#include "engine/field_index.h"

#include <algorithm>

#include "engine/value/conformance.h"

namespace tuplegrid::engine {
namespace {

// Bytes that lie between the keys that begin with one value and those that begin with the next.
constexpr char past_all = '\xFF';
constexpr char past_null = 2;

bool is_range(const Constraint* constraint) {
  return constraint != nullptr && (constraint->low || constraint->high);
}

}  // namespace

std::size_t pinned_columns(const Box& box, std::span<const Column> columns) {
  const auto open = std::ranges::find_if(columns, [&](Column column) {
    const Constraint* constraint = box.find(column);
    return constraint == nullptr || (!constraint->wants_null && constraint->one_of.empty());
  });
  return open - columns.begin();
}

bool for_each_point(const Box& box, std::span<const Column> columns,
                    const std::function<bool(std::span<const ValueView>)>& visit) {
  Values point(columns.size());
  for (std::size_t number = 0;; ++number) {
    std::size_t digits = number;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const std::vector<Value>& values = box.find(columns[at])->one_of;
      if (values.empty()) continue;
      point[at] = values[digits % values.size()];
      digits /= values.size();
    }
    if (digits > 0) return true;
    if (!visit(point)) return false;
  }
}

FieldIndex::FieldIndex(Index definition, const Schema& schema)
    : definition_(std::move(definition)), columns_(schema.columns_of(definition_.fields)) {
  for (const Column column : columns_) types_.push_back(schema.type(column));
}

void FieldIndex::encode(std::span<const ValueView> values, Buffer& out) const {
  out.clear();
  if (definition_.kind == IndexKind::ordered) {
    for (const ValueView value : values) append_sortable(out, value);
    return;
  }
  std::uint64_t hash = 0;
  for (const ValueView value : values) hash = fixed_hash(value, hash + (value.is_null() ? 1 : 0));
  out.put(hash);
}

SortKey FieldIndex::key_of(const Stored& stored) {
  Values values;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    values.push_back(stored.row().value(columns_[at], types_[at]));
  }
  encode(values, scratch_);
  return {scratch_.view(), stored.id};
}

void FieldIndex::insert(const Stored& stored) {
  const auto [key, is_new] = keys_.insert(key_of(stored));
  if (is_new) bytes_ += key->footprint();
}

void FieldIndex::build_step(const Table& table) {
  constexpr RowId step_rows = 256;
  for (const RowId stop = std::min(built_to_ + step_rows, table.end()); built_to_ < stop;
       ++built_to_) {
    if (const Stored* stored = table.at(built_to_)) insert(*stored);
  }
  built_ = built_to_ >= table.end();
}

void FieldIndex::update(const Stored* before, const Stored* after) {
  const auto unchanged = [&](Column column) {
    return before->row().raw(column) == after->row().raw(column);
  };
  if (before != nullptr && after != nullptr && std::ranges::all_of(columns_, unchanged)) return;
  if (before != nullptr) {
    const SortKey key = key_of(*before);
    bytes_ -= keys_.erase(key) * key.footprint();
  }
  if (after != nullptr) insert(*after);
}

bool FieldIndex::narrows(const Box& box) const {
  if (!built_) return false;
  const std::size_t pinned = pinned_columns(box, columns_);
  if (definition_.kind == IndexKind::hash) return pinned == columns_.size();
  return pinned > 0 || is_range(box.find(columns_[0]));
}

std::span<const OrderTerm> FieldIndex::follows(const Box& box,
                                               std::span<const OrderTerm> order) const {
  if (!built_ || definition_.kind == IndexKind::hash) return {};
  const auto pinned = std::span(columns_).first(pinned_columns(box, columns_));
  while (!order.empty() && std::ranges::contains(pinned, order[0].column)) order = order.subspan(1);
  const auto is_followed = [&](const OrderTerm& term, Column column) {
    return term.column == column && term.descending == order[0].descending;
  };
  return {
      order.begin(),
      std::ranges::mismatch(order, std::span(columns_).subspan(pinned.size()), is_followed).in1};
}

bool FieldIndex::collect(const Box& box, std::size_t effort, std::vector<RowId>& ids) const {
  return for_each_run(box, [&](Keys keys) {
    for (const SortKey& key : keys) {
      if (effort-- == 0) return false;
      ids.push_back(key.id());
    }
    return effort-- > 0;
  });
}

bool FieldIndex::for_each_run(const Box& box, const std::function<bool(Keys)>& visit) const {
  const std::size_t pinned = pinned_columns(box, columns_);
  const Constraint* range = pinned < columns_.size() ? box.find(columns_[pinned]) : nullptr;
  Buffer bytes;
  // Where the keys that begin with the point and the bound's value begin, or end.
  const auto edge = [&](std::span<const ValueView> point, const Bound* bound, char suffix) {
    encode(point, bytes);
    if (bound != nullptr) append_sortable(bytes, bound->value);
    if (suffix != 0) bytes.put(suffix);
    return SortKey(bytes.view(), 0);
  };
  return for_each_point(box, std::span(columns_).first(pinned), [&](auto point) {
    const Bound* low = is_range(range) && range->low ? &*range->low : nullptr;
    const Bound* high = is_range(range) && range->high ? &*range->high : nullptr;
    const SortKey from = low != nullptr ? edge(point, low, low->inclusive ? 0 : past_all)
                                        : edge(point, nullptr, is_range(range) ? past_null : 0);
    const SortKey to = edge(point, high, high == nullptr || high->inclusive ? past_all : 0);
    return !(from < to) || visit({keys_.lower_bound(from), keys_.lower_bound(to)});
  });
}

}  // namespace tuplegrid::engine
