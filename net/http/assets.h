#pragma once

#include <span>
#include <string_view>

namespace tuplegrid::http {

/// A file that is built into the program.
struct Asset {
  /// As in a URL: "/index.html".
  std::string_view name;
  std::string_view text;
};

std::span<const Asset> assets();

}  // namespace tuplegrid::http
