#pragma once

#include <cstdint>

#include "engine/ids.h"
#include "engine/value/buffer.h"

namespace tuplegrid::net {

/// Numbers a shard's commits, from 1. Ticket 0 stands for what needs no commit.
using Ticket = std::uint64_t;

using engine::Clock;

/// Encoded changes that become safe together.
struct Commit {
  Ticket ticket = 0;
  engine::Buffer changes;
  /// Those among them that are never undone: definitions, and what ends locks and entries during a
  /// failure. After a failure they must be made safe before the shard is told to `resume`.
  engine::Buffer irrevocable;
  /// Whether a checkpoint's copy of the shard's data is complete with these.
  bool ends_checkpoint = false;
  /// The commits of one transaction on several shards must become safe together. The first has the
  /// number of the others here, and each of those has -1.
  int bundle = 0;
};

class Replicator;

/// Makes a shard's commits safe, in order, and later tells it `committed` or `commit_failed`.
class Committer {
 public:
  virtual ~Committer() = default;

  /// It may move from the commit, or swap its buffers for empty ones.
  virtual void submit(Commit& commit) = 0;

  virtual Replicator* as_replicator() { return nullptr; }
};

}  // namespace tuplegrid::net
