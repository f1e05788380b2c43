#pragma once

#include <absl/container/btree_set.h>

#include <functional>
#include <ranges>
#include <span>
#include <vector>

#include "engine/filter/box.h"
#include "engine/sort_key.h"
#include "engine/table.h"

namespace tuplegrid::engine {

/// Calls `visit` with each combination of the values that the box allows in the columns, all of
/// which it must pin, until `visit` gives false. Gives false if that happened.
bool for_each_point(const Box& box, std::span<const Column> columns,
                    const std::function<bool(std::span<const ValueView>)>& visit);

/// How many of the columns, from the first on, the box pins to a list of values or to NULL.
std::size_t pinned_columns(const Box& box, std::span<const Column> columns);

/// An ordered or hash index on some fields. Both are B-trees, which grow without a stall; a hash
/// index files a row under the hash of its values, so its size doesn't depend on theirs.
class FieldIndex {
 public:
  FieldIndex(Index definition, const Schema& schema);

  const Index& definition() const { return definition_; }

  /// A new index follows writes at once, and serves once it has caught up with the table.
  bool is_built() const { return built_; }
  void build_step(const Table& table);

  /// Either may be null.
  void update(const Stored* before, const Stored* after);

  std::size_t bytes() const { return bytes_; }

  bool narrows(const Box& box) const;

  /// The first terms of the order, less those that the box pins, if the index has them in it,
  /// forwards or backwards.
  std::span<const OrderTerm> follows(const Box& box, std::span<const OrderTerm> order) const;

  /// Visits, for each point that the box pins, the keys within its range, until `visit` gives
  /// false. Gives false if that happened.
  using Keys = std::ranges::subrange<absl::btree_set<SortKey>::const_iterator>;
  bool for_each_run(const Box& box, const std::function<bool(Keys)>& visit) const;

  /// Appends the ids of all the rows in a box that it narrows, and perhaps of others. Gives up
  /// with false after about `effort` steps.
  bool collect(const Box& box, std::size_t effort, std::vector<RowId>& ids) const;

 private:
  void encode(std::span<const ValueView> values, Buffer& out) const;
  SortKey key_of(const Stored& stored);
  void insert(const Stored& stored);

  Index definition_;
  std::vector<Column> columns_;
  std::vector<Type> types_;
  absl::btree_set<SortKey> keys_;
  std::size_t bytes_ = 0;
  Buffer scratch_;
  RowId built_to_ = 0;
  bool built_ = false;
};

}  // namespace tuplegrid::engine
