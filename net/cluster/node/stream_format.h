#pragma once

// What travels from a primary's shard to a backup's: numbered messages of records, each of which
// the backup applies whole, and acknowledgements on the way back.

#include "net/cluster/node/context.h"

namespace tuplegrid::net {

struct StreamHeader {
  PeerMessage kind = PeerMessage::changes;
  /// The records go on in the next message.
  bool is_partial = false;
  ShardId shard = 0;
  std::uint32_t unused = 0;
  MemberId member = 0;
  /// A later stream from the same shard replaces an earlier one.
  std::uint64_t stream = 0;
  std::uint64_t sequence = 0;
  /// The backup waits until it has these too.
  std::uint64_t table_revision = 0;
  std::uint64_t catalog_revision = 0;
};

enum class StreamRecord : std::uint8_t {
  change,  ///< A Change.
  lock,    ///< A space, a LockState and a key.
  origin,  ///< An Origin and its session's timeout: whose the results that follow are.
  result,  ///< A Results::Result.
  claim,   ///< A count, and so many Claims: all the partitions that the stream is for from now on.
  ended,   ///< A session whose results are gone.
  copied,  ///< A partition, its position and its latest History: its copy is whole.
};

struct Claim {
  enum class State : std::uint16_t { whole, starts_copy, in_copy };

  engine::PartitionId partition = 0;
  State state = State::whole;
  engine::Epoch epoch = 0;
  /// A whole copy must stand just here.
  Version position = 0;
};

struct Acknowledgement {
  PeerMessage kind = PeerMessage::acknowledgement;
  /// It is at its memory limit, and wants no more of a copy.
  bool is_full = false;
  ShardId shard = 0;
  std::uint32_t unused = 0;
  MemberId member = 0;
  std::uint64_t stream = 0;
  std::uint64_t received = 0;
  /// Up to here all is applied and synced, and the sender was the primary of all that it claimed.
  std::uint64_t safe = 0;
  /// These don't stand where the claim says. Nothing is safe until they are claimed no more.
  engine::PartitionSet diverged{};
};

}  // namespace tuplegrid::net
