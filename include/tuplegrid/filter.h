#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tuplegrid/value.h"

namespace tuplegrid {

/// An SQL-92 search condition, with a value for each `?` in it: `{"price > ?", 50}`.
/// An empty one matches everything. The call that it is given to checks it, and throws
/// `invalid_filter`, or `too_large` for more than 256 KiB of text.
struct Filter {
  Filter() = default;
  template <std::convertible_to<std::string_view> Text, std::convertible_to<Value>... Values>
  Filter(const Text& condition, const Values&... values)
      : text(condition), parameters{Value(values)...} {}
  Filter(std::string condition, std::vector<Value> values)
      : text(std::move(condition)), parameters(std::move(values)) {}

  std::string text;
  std::vector<Value> parameters;
};

}  // namespace tuplegrid
