#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "tuplegrid/duration.h"

namespace tuplegrid {

/// How long things took.
struct Histogram {
  using Microseconds = std::chrono::microseconds;
  static constexpr std::array bounds = {
      Microseconds(1),       Microseconds(10),        Microseconds(100),       Microseconds(250),
      Microseconds(1'000),   Microseconds(2'500),     Microseconds(10'000),    Microseconds(25'000),
      Microseconds(100'000), Microseconds(1'000'000), Microseconds(10'000'000)};

  /// Each counts the times up to its bound and above the one before. The last has no bound.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  Duration sum{};

  void add(Duration time) {
    ++counts[std::lower_bound(bounds.begin(), bounds.end(), time) - bounds.begin()];
    sum += time;
  }

  void add(const Histogram& other) {
    for (std::size_t at = 0; at < counts.size(); ++at) counts[at] += other.counts[at];
    sum += other.sum;
  }
};

struct JournalStatistics {
  std::uint64_t written_bytes = 0;
  Histogram syncs{};
};

struct StatisticsOptions {
  /// Whether to find `oldest_ready`. That is a pass over all entries, in steps between requests.
  bool ages = true;
};

/// What one member holds, and has done since it started.
struct Statistics {
  /// What its shards were asked. A batch is one request for each shard that it reaches.
  std::uint64_t requests = 0;
  /// How long a shard worked on a request, without any wait, for one request in 61.
  Histogram request_work{};

  /// What entries and indexes take, and may take.
  std::uint64_t memory_bytes = 0;
  std::uint64_t memory_limit_bytes = 0;
  /// The events that wait here for listeners that are behind.
  std::uint64_t listener_backlog_bytes = 0;
  /// By space: how long ago the oldest entry that could be taken was put. Zero if there is none.
  std::map<std::string, Duration> oldest_ready{};

  /// Empty without a data folder.
  std::optional<JournalStatistics> journal{};
  /// Why durable spaces refuse writes for now, if they do.
  std::optional<std::string> disk_failure{};
};

}  // namespace tuplegrid
