#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tuplegrid/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tuplegrid::engine {

/// Rises when an older release could misread what this one stores.
inline constexpr int format_version = 1;

/// Numbers records, from 1, without gaps.
using RecordNumber = std::uint64_t;

/// An SQLite file of numbered, checksummed records of changes: a journal or a backup.
///
/// Nothing in the file changes before `start_writing`. Reading throws `damaged`, and writing
/// throws `disk_failed` and leaves the file as it was. One thread at a time.
class RecordFile {
 public:
  struct Head {
    /// Random, and kept for the life of the data.
    std::uint64_t grid = 0;
    /// Earlier records are of no more use.
    RecordNumber first = 1;
    /// The file has at least the records up to this one.
    RecordNumber last = 0;
  };

  /// Writes a new file, of a new grid, that is whole without any other, by calling `fill` with a
  /// function that adds a record. It appears at its path only once it is complete.
  using Add = std::function<void(std::string_view changes)>;
  static void write_whole(const std::filesystem::path& path,
                          const std::function<void(const Add&)>& fill);

  /// `vfs` names an SQLite VFS, or is empty for the usual one.
  explicit RecordFile(std::filesystem::path path, const std::string& vfs = {});
  ~RecordFile();

  const Head& head() const { return head_; }
  RecordNumber last() const { return last_; }

  /// The room that the records take, with those that were given up until they are swept.
  std::uint64_t used_bytes() const;

  /// Checks the whole file, and visits each record. It must have those up to `least_last`.
  using Progress = std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)>;
  void read(RecordNumber least_last, const std::function<void(std::string_view)>& visit,
            const Progress& progress = {});

  /// Needs no room on the disk. All that was read is synced when this returns.
  /// Its free pages, and what its file system has left.
  std::uint64_t room_bytes() const;

  void start_writing();

  /// Adds a record, which is synced when this returns.
  void append(std::string_view changes);

  /// Gives up the records before this one.
  void discard_before(RecordNumber first) { write_head({head_.grid, first, last_}); }

  /// Removes about this much of what was given up, whose room then serves new records. False if
  /// there was none.
  bool sweep(std::uint64_t step_bytes);

  /// Gives some unused room back to the file system, if the file is well above this size. False if
  /// there was none to give.
  bool shrink(std::uint64_t kept_bytes);

  /// Moves the log into the file, so that its room can be used again, unless the disk is too full.
  void fold_log();

  /// The error for this file being damaged in that way.
  Error damage(std::string_view how) const;

 private:
  struct Close {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;
  struct Fresh {};

  RecordFile(std::filesystem::path path, Fresh);
  void open(const std::string& vfs);
  void close_unwritten();
  void read_head(std::string_view header);
  void write_head(const Head& head);
  std::int64_t next_checksum(std::string_view changes) const;
  Statement prepare(const std::string& sql) const;
  bool step(const Statement& statement) const;
  void execute(const std::string& sql) const;
  std::int64_t number(const std::string& sql) const;
  [[noreturn]] void fail(int code) const;

  std::filesystem::path path_;
  bool had_log_ = true;
  bool writing_ = false;
  std::unique_ptr<sqlite3, Close> database_;
  Statement insert_;
  Head head_;
  RecordNumber last_ = 0;
};

/// Where SQLite keeps a file's write-ahead log.
std::filesystem::path log_path(const std::filesystem::path& path);

}  // namespace tuplegrid::engine
