#pragma once

#include <bitset>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "tuplegrid/tuple.h"

namespace tuplegrid::engine {

/// Stored data depends on the number of partitions, so it never changes.
inline constexpr unsigned partition_bits = 9;
inline constexpr std::size_t partition_count = std::size_t{1} << partition_bits;
using PartitionId = std::uint16_t;

using PartitionSet = std::bitset<partition_count>;
inline const PartitionSet all_partitions = ~PartitionSet();

template <class Visit>
void for_each_partition(const PartitionSet& partitions, Visit visit) {
  for (PartitionId partition = 0; partition < partition_count; ++partition) {
    if (partitions[partition]) visit(partition);
  }
}

/// Rises at each start and each failover, so that no version is given twice.
using Epoch = std::uint32_t;

/// A change's version, which is also the fencing token of a lock that it takes. A shard numbers the
/// changes of all its partitions in one sequence, so one version says how far it has come. A
/// sequence that outgrows its 32 bits carries into the epoch.
constexpr Version version_of(Epoch epoch, std::uint64_t sequence) {
  return (Version{epoch} << 32) + sequence;
}
constexpr Epoch epoch_of(Version version) { return static_cast<Epoch>(version >> 32); }

/// Changes to volatile spaces use up versions too. One in this many is recorded all the same.
inline constexpr std::uint64_t unrecorded_versions = std::uint64_t{1} << 30;

/// An epoch above every version that may have been given out, if this is the highest on record.
constexpr Epoch epoch_above(Version highest) {
  return epoch_of(highest + 2 * unrecorded_versions) + 1;
}

/// Which rows a scan sees.
struct Horizon {
  Version version = UINT64_MAX;
  PartitionSet partitions = all_partitions;
};

/// The `_id` of the entry that a change puts into a bag.
constexpr std::int64_t bag_id(Version version, PartitionId partition) {
  return static_cast<std::int64_t>(version << partition_bits | partition);
}

using SessionId = std::uint64_t;

/// Nanoseconds since 1970, from a clock that never goes back while a process runs.
using Time = std::chrono::nanoseconds;
inline constexpr Time never = Time::max();

constexpr Time after(Time start, std::chrono::nanoseconds wait) {
  return wait >= never - start ? never : start + wait;
}

/// The time, as whoever drives a shard tells it. It is asked only when it matters, since reading a
/// real clock would be a tenth of a put.
class Clock {
 public:
  virtual Time now() const = 0;

 protected:
  ~Clock() = default;
};

/// An entry's age: the time of the put that created it, raised above every earlier stamp of
/// its shard. Its low bits are its partition, so that it stays unique wherever the entry goes.
using OrderStamp = std::uint64_t;

/// A row's place in its table. It stays while the entry does, and is then given to another.
using RowId = std::uint32_t;

}  // namespace tuplegrid::engine
