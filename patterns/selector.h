#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tuplegrid::patterns {

/// With its ASCII letters in lower case.
std::string folded(std::string_view name);

/// The selector with `spell(name)` in place of each property's name, which is given folded and
/// without quotes. It checks nothing: what is malformed stays so, for the grid to refuse.
std::string respell_properties(std::string_view selector,
                               const std::function<std::string(const std::string&)>& spell);

}  // namespace tuplegrid::patterns
