#include "net/protocol/login.h"

#include <algorithm>

namespace tuplegrid {
namespace {

bool fits_pattern(std::string_view name, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  while (true) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return name.ends_with(pattern);
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
}

}  // namespace

bool User::may(Right right, std::string_view space) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return grant.right >= right && fits_pattern(space, grant.spaces);
  });
}

}  // namespace tuplegrid
