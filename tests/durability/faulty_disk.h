#pragma once

#include <sqlite3.h>

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace tuplegrid::test {

enum class Fault : std::uint8_t {
  /// Nothing more is written or synced, as when the process has died.
  halt,
  /// As on Linux, the writes that a failed sync missed stay readable, and no later sync saves them.
  failed_sync,
  /// Each write stops part of the way.
  torn_write,
  /// No file can grow.
  full,
  /// Syncs wait.
  stall,
};

/// An SQLite VFS over the usual one. The real files play the system's cache, and this knows what a
/// disk would hold. Thread-safe.
class FaultyDisk {
 public:
  explicit FaultyDisk(std::uint64_t seed);
  ~FaultyDisk();

  const std::string& name() const { return name_; }

  /// Starts the fault after this many more writes and syncs, in place of any other.
  void start(Fault fault, std::size_t operations = 0);
  void mend();

  /// Whether the fault that was last started has failed or held up an operation.
  bool has_struck() const;

  /// Leaves in the files what was synced, and a random choice of the sectors that weren't. They
  /// must not be open.
  void lose_power();

 private:
  struct Vfs : sqlite3_vfs {
    FaultyDisk* disk;
  };
  /// A write, or without bytes a truncation.
  struct Unsynced {
    std::size_t offset;
    std::optional<std::string> bytes;
  };
  struct Platter {
    std::string bytes;
    std::vector<Unsynced> unsynced;
  };
  /// It lies behind the usual VFS's file, and stands in for that file's methods.
  struct Methods : sqlite3_io_methods {
    const sqlite3_io_methods* real;
    FaultyDisk* disk;
    Platter* platter;
  };

  int open(const char* path, sqlite3_file* file, int flags, int* granted);
  int remove(const char* path, int sync_folder);
  int write(sqlite3_file* file, std::string_view bytes, std::size_t offset);
  int truncate(sqlite3_file* file, std::size_t size);
  int sync(sqlite3_file* file);

  static const Methods& methods_of(sqlite3_file* file);
  std::optional<Fault> next_operation();
  int strike(int code);
  void save(Platter& platter, bool all);

  const std::string name_ = "faulty";
  sqlite3_vfs* const real_ = sqlite3_vfs_find(nullptr);
  Vfs vfs_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::mt19937_64 random_;
  std::map<std::string, Platter> platters_;
  std::optional<Fault> fault_;
  std::size_t operations_left_ = 0;
  bool has_struck_ = false;
};

}  // namespace tuplegrid::test
