#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/scan.h"
#include "net/shard/ledger.h"
#include "net/shard/scheduler.h"

namespace tuplegrid::net {

/// Writes a shard's durable data into its journal again, a slice at a time among the ordinary
/// commits, so that the records from before can go.
///
/// Every change states its outcome in full, so the copy needs no instant of its own: an entry that
/// is written meanwhile is skipped, since its put is in the journal already.
class Checkpoint {
 public:
  Checkpoint(Ledger& ledger, Scheduler& scheduler);

  /// To be told of each commit, since it waits for the disk to keep up.
  void committed();

  /// To be told before a space's data ends.
  void dropping(engine::SpaceId space);

 private:
  void copy_slice();
  bool copy_step(engine::Buffer& out);

  Ledger& ledger_;
  Scheduler& scheduler_;
  engine::Horizon start_;
  /// Still to be copied, from the back.
  std::vector<engine::SpaceId> spaces_;
  std::optional<engine::Scan> scan_;
  std::deque<Ticket> under_way_;
  std::uint64_t written_before_;
  std::uint64_t copied_bytes_ = 0;
  bool done_ = false;
  Job copying_{[this] { copy_slice(); }};
};

}  // namespace tuplegrid::net
