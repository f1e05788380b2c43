#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace tuplegrid::cli {

/// Something wrong in a file that no choice of types for its columns would put right.
class Flaw : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Flaw(fmt::format_string<Parts...> format, Parts&&... parts)
      : std::runtime_error(fmt::format(format, std::forward<Parts>(parts)...)) {}
};

}  // namespace tuplegrid::cli
