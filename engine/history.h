#pragma once

#include <array>
#include <list>

#include "engine/change.h"
#include "engine/table.h"

namespace tuplegrid::engine {

/// What it takes to make an event of a transition, for any filter.
struct ValueChange {
  EffectKind kind;
  Version version;
  std::uint32_t deliveries;
  Row before;
  Row after;

  static ValueChange of(const Transition& transition, const Table& table) {
    const Stored* const after = transition.after;
    return {transition.kind, transition.version,
            (after != nullptr ? table.extras(*after) : transition.extras_before).deliveries,
            transition.before != nullptr ? transition.before->row() : Row(),
            after != nullptr ? after->row() : Row()};
  }
};

/// The latest changes to each partition that a shard holds. Backups keep them too, so that a
/// listener goes on at a new primary where it stopped at the old one.
class History {
 public:
  explicit History(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  void record(PartitionId partition, SpaceId space, const ValueChange& change);

  /// Forgets the partition's changes, and is whole for those after this version.
  void restart(PartitionId partition, Version version);

  /// The last few changes of a partition go with its copy, for a listener that is a little behind
  /// when the partition moves. `adopt` takes them in place of its own.
  void append_latest(PartitionId partition, Buffer& out) const;
  void adopt(PartitionId partition, std::string_view latest);

  /// Adds the space's changes after that version, which point into the history. False if some of
  /// them are forgotten.
  bool recall(PartitionId partition, SpaceId space, Version since,
              std::vector<ValueChange>& changes) const;

 private:
  struct Page {
    Buffer records;
    Version last = 0;
  };
  struct Part {
    std::list<Page> pages;
    std::size_t bytes = 0;
    Version forgotten = 0;
  };

  void add_page(Part& part, std::size_t bytes);
  Buffer forget_oldest(Part& part);

  std::size_t limit_bytes_;
  std::size_t bytes_ = 0;
  std::array<Part, partition_count> parts_;
};

}  // namespace tuplegrid::engine
