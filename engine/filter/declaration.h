#pragma once

#include <string_view>
#include <vector>

#include "engine/value/schema.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::engine {

/// Reads "id INTEGER, region TEXT NOT NULL, PRIMARY KEY (region, id)" into `fields` and `key`.
/// Throws `invalid_definition`, also for what would not be honoured. Schema checks the names.
Definition parse_declaration(std::string_view text);

struct OrderTerm {
  Column column = 0;
  Type type = Type::null;
  bool descending = false;
};

/// Reads "priority DESC, due", or nothing. Throws `invalid_filter`.
std::vector<OrderTerm> parse_order_by(const Schema& schema, std::string_view text);

}  // namespace tuplegrid::engine
