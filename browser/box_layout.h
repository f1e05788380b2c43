#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "engine/filter/box.h"

namespace tuplegrid::browser {

/// The columns by which a box is filed.
struct BoxLayout {
  struct Term {
    engine::Column column = 0;
    Type type = Type::null;
    auto operator<=>(const Term&) const = default;
  };

  /// Uses as many of the constraints as it can, and prefers those that come first.
  explicit BoxLayout(std::span<const engine::Constraint* const> constraints);

  bool operator==(const BoxLayout&) const = default;

  /// Those with `=`, IN or IS NULL, ascending. A box is filed under each combination of values.
  absl::InlinedVector<Term, 4> hashed;
  /// Up to two more, whose ranges make the box's Interval.
  absl::InlinedVector<Term, 2> ranged;
};

/// Guesses which constraints are selective, without seeing any data: one that covers the constants
/// of other recent filters tells their rows apart badly.
class ConstraintRanking {
 public:
  /// The box's constraints, the most selective first.
  std::vector<const engine::Constraint*> rank(const engine::Box& box);

 private:
  static constexpr std::size_t sample_size = 16;

  struct Sample {
    std::array<Value, sample_size> constants;
    std::size_t added = 0;

    std::size_t count_covered(const engine::Constraint& constraint) const;
    void add(const engine::Constraint& constraint);
  };

  std::map<engine::Column, Sample> samples_;
};

}  // namespace tuplegrid::browser
