#pragma once

// Secrets are random, and never chosen. So a plain hash guards them as well as a slow one would,
// and a login costs a server next to nothing.

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/ids.h"

namespace tuplegrid::net {

/// 192 bits, in hexadecimal.
std::string new_secret();

/// SHA-256, in hexadecimal.
std::string hash_of(std::string_view secret);

/// Takes the same time wherever two hashes differ.
bool is_same_hash(std::string_view left, std::string_view right);

/// Every client can learn a session's id. Only who knows the key that it was made of can use it.
engine::SessionId session_of(std::string_view key);

}  // namespace tuplegrid::net
