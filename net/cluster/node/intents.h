#pragma once

#include "net/cluster/node/ballot.h"

namespace tuplegrid::net {

/// A node as a participant: the transactions that it has voted for, and whose keys it keeps pinned.
class Intents {
 public:
  Intents(NodeContext& node, BallotBox& box) : node_(node), box_(box) {}

  void prepare(const Ballot& ballot);
  void finish(const Ballot& ballot);
  void tick();

  /// How many there have been, and whether one of the first `count` is still open on the space.
  std::uint64_t count() const { return count_; }
  bool is_open_on(engine::SpaceId space, std::uint64_t count) const;

  /// Takes up those that are stored in these partitions, or lays them down.
  void restore(const engine::PartitionSet& partitions);
  void suspend(const engine::PartitionSet& partitions);

 private:
  struct Intent {
    /// The `prepare`, which the participant points into.
    Ballot ballot;
    std::uint64_t number = 0;
    Version version = 0;
    std::optional<Participant> participant{};
    Participant::Room room{};
    unsigned ticks = 0;
  };

  void vote(const Intent& intent);

  NodeContext& node_;
  BallotBox& box_;
  std::uint64_t count_ = 0;
  std::map<std::pair<engine::PartitionId, std::uint64_t>, Intent> intents_;
  /// The holder of a lock never fails for a reader. It waits, which no reader does.
  std::map<std::pair<engine::PartitionId, std::uint64_t>, Ballot> deferred_;
};

}  // namespace tuplegrid::net
