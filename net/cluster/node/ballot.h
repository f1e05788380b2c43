#pragma once

// A transaction over several partitions commits in two phases. The primary of its first partition
// coordinates. Each participant stores its intent before it votes, and the coordinator its decision
// before it tells anyone, both as entries of a hidden space, so that they are journaled, backed up
// and moved like any other. Where there is no decision and no coordinator, it has failed.

#include "net/cluster/node/context.h"

namespace tuplegrid::net {

/// Any message of a commit. Each is repeated until it is answered.
struct Ballot {
  enum class Kind : std::uint8_t {
    prepare,  ///< text: the Steps.
    vote,     ///< intent, or error and text; its Reach and its Room.
    finish,   ///< intent: the one to commit, or 0 to give up.
    done,
    inquire,  ///< From a participant that has waited long.
  };
  struct Place {
    std::string group;
    engine::PartitionId partition = 0;
    auto operator<=>(const Place&) const = default;
  };

  Kind kind = Kind::prepare;
  Place from{};
  Place to{};
  /// A request that is repeated after a failover is another attempt.
  std::uint64_t attempt = 0;
  engine::Origin origin{};
  /// The version of the stored intent. A late `prepare` makes another, which is never committed.
  Version intent = 0;
  std::uint64_t catalog_revision = 0;
  engine::Epoch home_epoch = 0;
  bool removes_durable = false;
  bool puts_volatile = false;
  std::uint64_t freed_bytes = 0;
  std::uint64_t lacking_bytes = 0;
  ErrorCode error{};
  std::string text{};

  Ballot answer(Kind its_kind) const { return {its_kind, to, from, attempt, origin}; }

  std::string encode() const;
  static Ballot decode(std::string_view bytes);
};

/// Sends ballots once all that they could reveal is committed, and stores them.
class BallotBox final : ReplySink {
 public:
  explicit BallotBox(NodeContext& node) : node_(node) {}

  /// Defines the hidden space, unless the store has it.
  void open();

  void send(const Ballot& ballot);

  enum class Role : std::uint8_t { participant, coordinator };
  struct Key {
    Role role;
    engine::PartitionId partition;
    std::uint64_t attempt;
  };

  /// Gives the version.
  Version store(const Key& key, std::string_view record);
  void remove(const Key& key);

  /// The records in these partitions, with their versions.
  std::vector<std::pair<Version, std::string>> stored(Role role,
                                                      const engine::PartitionSet& partitions) const;

 private:
  void deliver(const Reply& reply) override;
  Version write(engine::EffectKind kind, const Key& key, std::string_view record);

  NodeContext& node_;
};

/// Throws `protocol`.
std::vector<Step> read_steps(std::string_view bytes);

}  // namespace tuplegrid::net
