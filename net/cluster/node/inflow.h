#pragma once

#include <deque>

#include "engine/change_codec.h"
#include "engine/row_walk.h"
#include "net/cluster/node/stream_format.h"

namespace tuplegrid::net {

/// A node as a backup: it applies what primaries send, and throws away the partitions that are no
/// longer its to hold.
///
/// It heeds a sender only for the partitions that its own table has that sender leading, in the
/// epoch claimed. While any claim is false it acknowledges nothing, which is what stops a deposed
/// primary.
class Inflow {
 public:
  explicit Inflow(NodeContext& node) : node_(node) {}

  void receive(std::string_view message);

  /// To be called when the node has a new topology.
  void arrange();

  /// Tells the primaries what is safe, given that all commits up to this one are synced.
  void acknowledge(Ticket synced);
  void tick();

 private:
  struct Source {
    std::uint64_t stream = 0;
    std::string address;
    /// They are in order, and wait for a table or a catalog, or for their last part.
    std::deque<engine::Buffer> waiting;
    engine::Buffer partial;
    std::vector<Claim> claims;
    engine::PartitionSet heeded;
    engine::PartitionSet diverged;
    bool is_fenced = false;
    std::uint64_t received = 0;
    std::uint64_t safe = 0;
    /// Sequence numbers, with the commits that make them safe.
    std::deque<std::pair<std::uint64_t, Ticket>> unsynced;
    std::size_t unreported_bytes = 0;
    bool must_answer = false;
  };
  using Sources = std::map<std::pair<MemberId, ShardId>, Source>;

  bool take(MemberId sender, Source& source, std::string_view message);
  void apply(MemberId sender, Source& source, std::string_view records);
  void gather_change(const Source& source, engine::Reader& reader);
  void apply_gathered();
  void apply_lock(const Source& source, engine::Reader& reader);
  void apply_claims(MemberId sender, Source& source, engine::Reader& reader);
  void end_copies(const Source& source, engine::Reader& reader);
  void judge(MemberId sender, Source& source) const;
  bool is_kept(const engine::Change& change) const;
  void forget(const engine::PartitionSet& partitions);
  void remove(const engine::SpaceStore& space, const engine::Stored& stored);
  void discard_slice();

  NodeContext& node_;
  Sources sources_;
  /// Changes whose look-ups miss the cache side by side.
  std::array<engine::DecodedChange, 32> gathered_;
  std::size_t gathered_count_ = 0;
  engine::PartitionSet held_;
  engine::PartitionSet vacant_;
  engine::PartitionSet unwanted_;
  engine::RowWalk discarding_;
  Job discarder_{[this] { discard_slice(); }};
};

}  // namespace tuplegrid::net
