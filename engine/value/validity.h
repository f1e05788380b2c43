#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tuplegrid/value.h"

namespace tuplegrid::engine {

bool is_utf8(std::string_view text);
bool is_json(std::string_view text);

/// The integer as a double, if it is exact there.
std::optional<double> exact_double(std::int64_t integer);

/// Why a value of its type can't be stored ("is NaN"), or null if it can.
const char* flaw_in(ValueView value);

}  // namespace tuplegrid::engine
