#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/definition.h"

namespace tuplegrid::cli {

/// The field that a column's heading means: the one of that name, or else the only one that differs
/// in no more than spaces, hyphens and underscores. Null if there is none.
const Field* field_for(std::string_view heading, const std::vector<Field>& fields);

/// Says that the space lacks the field, and what to do.
std::string no_such_field(std::string_view name, const std::vector<Field>& fields);

}  // namespace tuplegrid::cli
