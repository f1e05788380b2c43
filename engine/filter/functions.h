#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/filter/expression.h"

// The functions that SQLite lacks, or has with another meaning than the standard's.

namespace tuplegrid::engine {

/// Shown values (see cast.h), none of them NULL.
struct Call {
  std::span<const ValueView> arguments;
  Allowance& allowance;
};

/// SQLite calls it by `name`, unless an argument is NULL, which is then the result.
struct Function {
  const char* name;
  int arity;
  /// Throws `filter_failed`.
  Value (*evaluate)(const Call& call);
  /// What each byte of its arguments costs, besides what it spends itself and its result's bytes.
  std::size_t steps_a_byte = 1;
  /// Whether SQLite may take a call on constants for a constant.
  bool folds = true;
};

inline constexpr std::size_t max_arity = 4;

std::span<const Function> functions();

/// The first argument of `trim_ends`.
enum class TrimmedEnds : std::uint8_t { leading, trailing, both };

/// The first argument of `extract`.
enum class InstantPart : std::uint8_t { year, month, day, hour, minute, second };

/// `IN` for a list of shown values. SQLite would build its table anew for each single row.
std::shared_ptr<const Matcher> make_value_set(std::vector<Value> values);

}  // namespace tuplegrid::engine
