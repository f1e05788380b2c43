#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "bench/harness/measure.h"

namespace tuplegrid::bench {

/// A new, empty folder under TMPDIR. It goes with this object, or with this process if that is
/// interrupted.
class TemporaryFolder {
 public:
  TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

  /// The size of the files in it.
  std::uint64_t megabytes() const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> remover_;
};

/// The same, and throws if it lies in memory, where a sync costs nothing.
TemporaryFolder folder_on_disk();

/// Follows what another process writes to the disk from now on, as the kernel counts it.
class DiskWatch {
 public:
  explicit DiskWatch(pid_t process);

  /// Gives whether it has written since the last look. A few stray pages don't count.
  bool look();

  /// Whether, as of the last look, it has stopped writing or isn't going to start.
  bool is_quiet() const;

  std::uint64_t bytes() const { return bytes_; }

  /// From the start to the last look that found writes.
  Seconds busy_time() const { return last_write_ - start_; }

 private:
  pid_t process_;
  std::uint64_t earlier_bytes_;
  std::uint64_t bytes_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_write_ = start_;
  Clock::time_point last_look_ = start_;
};

/// Waits until the process has stopped writing, and gives how long it still wrote.
Seconds await_quiet_disk(pid_t process);

}  // namespace tuplegrid::bench
