#pragma once

#include "net/cluster/node/ballot.h"

namespace tuplegrid::net {

/// A node as the coordinator of the transactions whose first partitions it leads.
class Commits {
 public:
  /// `answer` sends a last reply to whichever line the session has by then, through the gate.
  using Answerer = std::function<void(engine::Origin, const Reply&)>;
  Commits(NodeContext& node, BallotBox& box, Answerer answer)
      : node_(node), box_(box), answer_(std::move(answer)) {}

  /// Takes a `commit`. Throws `protocol`.
  void begin(engine::Origin origin, std::string_view steps);

  /// Takes a `vote`, a `done` or an `inquire`.
  void receive(const Ballot& ballot);

  void tick();
  void repeat_all();
  bool is_idle() const { return running_.empty(); }

  /// Takes up the decisions that are stored in these partitions, or lays all there down.
  void restore(const engine::PartitionSet& partitions);
  void suspend(const engine::PartitionSet& partitions);

 private:
  struct Running {
    engine::Origin origin;
    engine::PartitionId home = 0;
    /// For each participant that has yet to answer: what it is asked.
    std::map<Ballot::Place, Ballot> asked{};
    std::vector<Ballot> votes{};
    enum class Phase : std::uint8_t { preparing, committing, failing } phase = Phase::preparing;
    unsigned ticks = 0;
  };
  using Table = std::map<std::uint64_t, Running>;

  bool commit_here(engine::Origin origin, std::span<const Step> steps);
  void count_vote(Table::iterator running, const Ballot& vote);
  void decide(Table::iterator running, const std::optional<Error>& failure);
  void keep_result(engine::Origin origin, engine::PartitionId home,
                   const std::optional<Error>& failure);
  bool answer(engine::Origin origin);
  void end(Table::iterator running);

  NodeContext& node_;
  BallotBox& box_;
  Answerer answer_;
  Table running_;
  std::uint64_t attempts_ = 0;
};

}  // namespace tuplegrid::net
