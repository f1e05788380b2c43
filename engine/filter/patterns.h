#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "engine/filter/expression.h"

// LIKE and REGEXP. Both respect case and read past a NUL.

namespace tuplegrid::engine {

/// The LIKE pattern with its ESCAPE applied, in a form that only the functions here understand.
std::string apply_escape(std::string_view pattern, std::string_view escape);

bool like(std::string_view text, std::string_view pattern, Allowance& allowance);

/// A LIKE pattern, cut at its first wildcard.
struct LikeStart {
  std::string prefix;
  std::string_view rest;
};
LikeStart like_start(std::string_view pattern);

inline constexpr std::size_t max_regexp_bytes = std::size_t{4} << 20;

/// Throws `filter_failed` if the pattern is malformed, or needs more memory than given.
std::shared_ptr<const Matcher> compile_regexp(std::string_view pattern, std::size_t memory_bytes,
                                              Allowance& allowance);

}  // namespace tuplegrid::engine
