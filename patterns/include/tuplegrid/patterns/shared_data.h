#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tuplegrid/patterns/options.h"

// Data that processes share. Each class is cheap to copy, and thread-safe. An `update` is atomic
// and holds no lock: its function runs again if another writer came first, so it should have no
// effects of its own. If the function throws, nothing changes.

namespace tuplegrid::patterns {

/// Gives the new value for the present one, which is NULL if there is none.
using Revision = std::function<Value(const Value& present)>;

/// One tuple, whose fields change together.
class SharedStruct {
 public:
  /// `initial` gives the fields and their types, so it has no NULL. It is stored unless the struct
  /// exists.
  SharedStruct(const Grid& grid, std::string_view name, TupleView initial,
               const PatternOptions& options = {});

  Tuple get() const;

  /// Gives the tuple that was stored.
  Tuple update(const std::function<void(Tuple& fields)>& change) const;

  const Space& space() const { return space_; }

 private:
  Tuple initial_;
  Space space_;
};

/// Values of any type, by text keys.
class SharedHash {
 public:
  SharedHash(const Grid& grid, std::string_view name, const PatternOptions& options = {});

  /// Waits up to `timeout` for the key to have a value.
  std::optional<Value> get(std::string_view key, Duration timeout = no_wait) const;
  void set(std::string_view key, ValueView value) const;
  /// Gives the value that the key had.
  std::optional<Value> remove(std::string_view key) const;
  /// Gives the value that was stored.
  Value update(std::string_view key, const Revision& revise) const;

  std::map<std::string, Value> all() const;

  const Space& space() const { return space_; }

 private:
  Space space_;
};

/// Cells of any type, which take room only once they are set. Indexes start at 0, and one that is
/// out of range throws `invalid_argument`.
class SharedMatrix {
 public:
  /// Throws `definition_conflict` if it exists in another size.
  SharedMatrix(const Grid& grid, std::string_view name, std::int64_t rows, std::int64_t columns,
               const PatternOptions& options = {});

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }

  /// Waits up to `timeout` for the cell to be set.
  std::optional<Value> get(std::int64_t row, std::int64_t column, Duration timeout = no_wait) const;
  void set(std::int64_t row, std::int64_t column, ValueView value) const;
  Value update(std::int64_t row, std::int64_t column, const Revision& revise) const;

  /// With NULL for a cell that isn't set. Each cell is read or written by itself.
  Values row(std::int64_t row) const;
  Values column(std::int64_t column) const;
  void set_row(std::int64_t row, const Values& values) const;

  const Space& space() const { return space_; }

 private:
  friend class SharedArray;
  SharedMatrix(const Grid& grid, std::string_view kind, std::string_view name, std::int64_t rows,
               std::int64_t columns, const PatternOptions& options);
  std::int64_t cell(std::int64_t row, std::int64_t column) const;
  Values cells(std::int64_t first, std::int64_t count, std::int64_t stride) const;

  std::int64_t rows_;
  std::int64_t columns_;
  Space space_;
};

/// A matrix of one row.
class SharedArray {
 public:
  SharedArray(const Grid& grid, std::string_view name, std::int64_t size,
              const PatternOptions& options = {})
      : cells_(grid, "array", name, 1, size, options) {}

  std::int64_t size() const { return cells_.columns(); }

  std::optional<Value> get(std::int64_t index, Duration timeout = no_wait) const {
    return cells_.get(0, index, timeout);
  }
  void set(std::int64_t index, ValueView value) const { cells_.set(0, index, value); }
  Value update(std::int64_t index, const Revision& revise) const {
    return cells_.update(0, index, revise);
  }
  Values all() const { return cells_.row(0); }

  const Space& space() const { return cells_.space(); }

 private:
  SharedMatrix cells_;
};

}  // namespace tuplegrid::patterns
