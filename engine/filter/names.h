#pragma once

#include <string>

#include "engine/filter/tokens.h"
#include "engine/value/schema.h"

// The names of types and fields, as declarations, orders and filters all spell them.

namespace tuplegrid::engine {

/// Reads a type or an alias of one, and refuses those that would not be honoured.
Type read_type(Tokens& tokens);

/// Says that the token names no field, and suggests the nearest.
std::string unknown_field(const Schema& schema, const Token& name);

}  // namespace tuplegrid::engine
