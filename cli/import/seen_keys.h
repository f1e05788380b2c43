#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tuplegrid/tuple.h"

namespace tuplegrid::cli {

/// Finds two rows with one key, in 24 bytes a row whatever the size of the keys.
class SeenKeys {
 public:
  struct Repeat {
    std::uint64_t first_line;
    std::uint64_t second_line;
  };

  explicit SeenKeys(std::vector<std::string> key_fields);

  /// The tuple has all the key's fields, each of its declared type.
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

  std::vector<std::string> key_fields_;
  /// Split by hash, so that each part can be searched within the processor's cache.
  std::vector<std::deque<Seen>> parts_;
  std::string encoded_;
};

}  // namespace tuplegrid::cli
