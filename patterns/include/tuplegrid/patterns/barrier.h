#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

/// Lets callers pass in groups of `parties`, again and again. Cheap to copy, and thread-safe.
class Barrier {
 public:
  /// Throws `definition_conflict` if it exists with another number of parties.
  Barrier(const Grid& grid, std::string_view name, std::int64_t parties);

  /// Waits until the group is whole, and gives the number of its round, from 1. Empty after the
  /// timeout. A caller that times out, or whose session ends, no longer counts as having arrived;
  /// the latter gets `session_lost`.
  std::optional<std::int64_t> wait(Duration timeout = forever) const;

  /// How many have arrived and not passed.
  std::uint64_t waiting() const;

  const Space& space() const { return space_; }

 private:
  void pass_whole_groups() const;

  const Grid* grid_;
  std::int64_t parties_;
  Space space_;
};

}  // namespace tuplegrid::patterns
