#pragma once

#include <string>

#include "tuplegrid/definition.h"

namespace tuplegrid::net {

/// As a phrase for a message.
std::string describe(const Index& index);
std::string describe(const Field& field);

/// Throws `definition_conflict` with the difference, if there is one that matters.
void require_same(const Definition& existing, const Definition& wanted);

}  // namespace tuplegrid::net
