#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace tuplegrid::simulator {

/// One call on one key. Values are positive, and 0 stands for no entry.
struct Call {
  enum class Kind : std::uint8_t { get, put, take, swap, increment };
  static constexpr std::uint64_t never = UINT64_MAX;

  Kind kind = Kind::get;
  std::int64_t argument = 0;
  /// A swap's.
  std::int64_t expected = 0;
  /// The value that it gave, or for a swap 1 if it wrote.
  std::int64_t result = 0;
  std::uint64_t version = 0;
  std::uint64_t began = 0;
  /// One whose outcome is unknown never ends, and needn't have happened.
  std::uint64_t ended = never;

  /// The value after it, and what it gives.
  std::pair<std::int64_t, std::int64_t> apply(std::int64_t value) const {
    if (kind == Kind::get) return {value, value};
    if (kind == Kind::put) return {argument, 0};
    if (kind == Kind::take) return {0, value};
    if (kind == Kind::swap)
      return {value == expected ? argument : value, value == expected ? 1 : 0};
    const std::int64_t sum = value != 0 ? value + 1 : 0;
    return {sum, sum};
  }
};

/// Looks for an order of the calls that respects their times and explains their results.
class Linearizer {
 public:
  /// They must be in the order in which they began.
  explicit Linearizer(const std::vector<Call>& calls) : calls_(calls), is_placed_(calls.size()) {}

  bool finds_an_order(std::int64_t value = 0) {
    std::uint64_t first_end = Call::never;
    std::vector<std::size_t> candidates;
    for (std::size_t at = 0; at < calls_.size() && calls_[at].began < first_end; ++at) {
      if (is_placed_[at]) continue;
      first_end = std::min(first_end, calls_[at].ended);
      candidates.push_back(at);
    }
    if (first_end == Call::never) return true;
    if (!tried_.emplace(value, is_placed_).second) return false;
    // Backwards, since old calls with unknown outcomes are seldom what is needed.
    for (auto at = candidates.rbegin(); at != candidates.rend(); ++at) {
      const Call& call = calls_[*at];
      const auto [next, result] = call.apply(value);
      if (call.ended == Call::never ? next == value : result != call.result) continue;
      is_placed_[*at] = 1;
      if (finds_an_order(next)) return true;
      is_placed_[*at] = 0;
    }
    return false;
  }

 private:
  const std::vector<Call>& calls_;
  std::vector<std::uint8_t> is_placed_;
  std::set<std::pair<std::int64_t, std::vector<std::uint8_t>>> tried_;
};

/// Whether no call saw a lower version than one that ended before it, nor wrote the same.
inline bool versions_rise(const std::vector<Call>& calls) {
  for (const Call& later : calls) {
    const bool wrote = later.kind != Call::Kind::get && later.kind != Call::Kind::take;
    for (const Call& earlier : calls) {
      if (later.version != 0 && earlier.ended < later.began &&
          later.version < earlier.version + (wrote ? 1 : 0))
        return false;
    }
  }
  return true;
}

}  // namespace tuplegrid::simulator
