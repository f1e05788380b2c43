#pragma once

#include <optional>
#include <span>

#include "engine/filter/planner.h"

namespace tuplegrid::engine {

/// Plans `a = ? AND b >= ? AND …`, where each parameter has its field's own type. Programs send
/// these by the thousand, and there is nothing in one to convert, refuse or ask SQLite about. Empty
/// for any other filter.
std::optional<Plan> plan_if_plain(const Schema& schema, const Tokens& tokens,
                                  std::span<const Value> parameters);

}  // namespace tuplegrid::engine
