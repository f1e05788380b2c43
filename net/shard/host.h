#pragma once

#include <cstdint>
#include <span>

#include "engine/change.h"

namespace tuplegrid::net {

/// Numbers a shard's commits, from 1. Ticket 0 stands for what needs no commit.
using Ticket = std::uint64_t;

/// The time, as whoever drives a shard tells it. It is asked only when it matters, since reading a
/// real clock would be a tenth of a put.
class Clock {
 public:
  virtual engine::Time now() const = 0;

 protected:
  ~Clock() = default;
};

/// Makes a shard's changes safe, and tells it so later with `Shard::committed`.
class Committer {
 public:
  virtual ~Committer() = default;

  /// The change is about to be applied; its views don't outlast the call.
  virtual void append(const engine::Change& change) = 0;

  /// Commits what was appended since the last call. Tickets must be confirmed in order.
  virtual void commit(Ticket ticket) = 0;
};

}  // namespace tuplegrid::net
