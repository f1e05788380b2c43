#pragma once

#include <fmt/format.h>
#include <sys/random.h>

#include <array>
#include <cstdint>
#include <string>
#include <system_error>

namespace tuplegrid::http {

/// A name for what one client holds, which no other can guess and no restart repeats.
inline std::string random_token() {
  std::array<std::uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace tuplegrid::http
