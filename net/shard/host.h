#pragma once

#include <cstdint>

#include "engine/ids.h"
#include "engine/value/buffer.h"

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

/// Encoded changes that become safe together.
struct Commit {
  Ticket ticket = 0;
  engine::Buffer changes;
  /// Those among them that define or drop a space. They can't be undone, so after a failure they
  /// must be made safe before the shard is told to `resume`.
  engine::Buffer definitions;
  /// Whether a checkpoint's copy of the shard's data is complete with these.
  bool ends_checkpoint = false;
};

/// Makes a shard's commits safe, in order, and later tells it `committed` or `commit_failed`.
class Committer {
 public:
  virtual ~Committer() = default;

  /// It may move from the commit, or swap its buffers for empty ones.
  virtual void submit(Commit& commit) = 0;
};

}  // namespace tuplegrid::net
