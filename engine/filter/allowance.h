#pragma once

#include <cstddef>
#include <cstdint>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {

/// The work that a filter may still do, in steps of roughly a nanosecond. Steps are counted and not
/// timed, so a filter that is too costly for an entry is so on every machine and every time.
class Allowance {
 public:
  /// For one row, or for the constants of one filter. It also bounds the memory, since each byte
  /// that is made costs a step.
  static Allowance full(std::size_t bytes) { return Allowance(64'000'000 + steps_a_byte * bytes); }

  /// What a write of this row hardly notices.
  static Allowance slight(std::size_t bytes) { return Allowance(5'000 + steps_a_byte * bytes); }

  explicit Allowance(std::size_t steps) : left_(static_cast<std::int64_t>(steps)) {}

  bool try_spend(std::size_t steps) { return (left_ -= static_cast<std::int64_t>(steps)) >= 0; }

  /// Throws `filter_failed`.
  void spend(std::size_t steps) {
    if (!try_spend(steps)) [[unlikely]]
      fail();
  }

  bool is_overdrawn() const { return left_ < 0; }
  std::size_t left() const { return static_cast<std::size_t>(left_); }

  [[noreturn]] static void fail() {
    throw Error(ErrorCode::filter_failed,
                "it is too costly; use fewer or simpler operations on text");
  }

 private:
  static constexpr std::size_t steps_a_byte = 16;

  std::int64_t left_;
};

}  // namespace tuplegrid::engine
