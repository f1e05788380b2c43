#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tuplegrid/definition.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::cli {

/// Finds two rows with one key, in 24 bytes a row whatever the size of the keys.
class SeenKeys {
 public:
  struct Repeat {
    std::uint64_t first_line;
    std::uint64_t second_line;
  };

  /// For tuples that have these fields, in order.
  SeenKeys(const std::vector<std::string>& key, const std::vector<Field>& fields);

  /// Each of the key's values is of its declared type.
  void add(const std::vector<FieldView>& tuple, std::uint64_t line);

  /// The first row that has the key of an earlier one.
  std::optional<Repeat> first_repeat() const;

  /// The tuple's key, as JSON.
  std::string describe(const std::vector<FieldView>& tuple) const;

 private:
  /// Equal 128-bit hashes count as equal keys. A chance collision could only refuse a good file.
  struct Seen {
    std::uint64_t high;
    std::uint64_t low;
    std::uint64_t line;
  };

  std::vector<std::size_t> positions_;
  /// Split by hash, so that each part can be searched within the processor's cache.
  std::vector<std::deque<Seen>> parts_;
  std::string encoded_;
};

}  // namespace tuplegrid::cli
