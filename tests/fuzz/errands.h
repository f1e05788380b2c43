#pragma once

// Ordinary work of a client. What it sends and gets is the seed of two targets.

#include <functional>
#include <span>
#include <vector>

#include "net/protocol/link.h"

namespace tuplegrid::fuzz {

/// Creates the sample spaces, with a few entries in each.
void stock(const Grid& grid);

/// Each needs a stocked grid, and never waits for an entry.
using Errand = void (*)(const Grid& grid);
std::span<const Errand> errands();

/// Is given each request to the one shard, numbered from 1. It must see to a last reply.
using Respond = std::function<void(const net::Request& request, net::ReplyHandler handler)>;
Grid grid_before(Respond respond);

/// What passes between a client on an errand and a stocked member.
struct Conversation {
  std::function<void(const net::Request&)> on_request = [](const auto&) {};
  net::ReplyHandler on_reply = [](const auto&) {};
};
void overhear(Errand errand, const Conversation& conversation);

}  // namespace tuplegrid::fuzz
