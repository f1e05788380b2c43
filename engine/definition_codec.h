#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/value/schema.h"

namespace tuplegrid::engine {

std::string encode_definition(const Definition& definition, SpaceId id = 0,
                              std::uint32_t version = 0);
std::string encode_schema(const Schema& schema);

/// Throws `protocol`. The definition itself isn't checked.
Definition decode_definition(std::string_view bytes);

/// Throws `protocol` or `invalid_definition`.
std::shared_ptr<const Schema> decode_schema(std::string_view bytes);

}  // namespace tuplegrid::engine
