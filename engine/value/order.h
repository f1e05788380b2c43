#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>

#include "tuplegrid/value.h"

namespace tuplegrid::engine {

/// Orders two values of one type. NULL is the lowest, 0.0 equals -0.0, and text goes by code point.
inline std::weak_ordering compare(ValueView left, ValueView right) {
  if (left.is_null() || right.is_null()) return right.is_null() <=> left.is_null();
  if (has_bytes(left.type())) return left.bytes() <=> right.bytes();
  if (left.type() != Type::real) return left.number() <=> right.number();
  if (left.real() == right.real()) return std::weak_ordering::equivalent;
  return left.real() < right.real() ? std::weak_ordering::less : std::weak_ordering::greater;
}

/// A 64-bit outline of a value that never contradicts `compare`: a lower value of the same type
/// has a lower or equal sketch. It is exact for numbers, and the first 8 bytes of the rest.
/// NULL's is 0, which the lowest values share.
inline std::uint64_t sketch(ValueView value) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if (value.is_null()) return 0;
  if (has_bytes(value.type())) {
    std::uint64_t prefix = 0;
    const std::string_view bytes = value.bytes();
    if (bytes.size() >= sizeof prefix) {
      std::memcpy(&prefix, bytes.data(), sizeof prefix);
    } else if (!bytes.empty()) {
      std::memcpy(&prefix, bytes.data(), bytes.size());
    }
    return std::byteswap(prefix);
  }
  const auto bits = static_cast<std::uint64_t>(value.number());
  if (value.type() != Type::real) return bits ^ sign;
  return bits > sign ? ~bits : bits | sign;
}

}  // namespace tuplegrid::engine
