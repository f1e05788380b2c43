#pragma once

#include <filesystem>
#include <optional>

#include "engine/ids.h"
#include "engine/journal/file.h"
#include "engine/journal/record_file.h"

namespace tuplegrid::engine {

/// What a member of a cluster has in its data folder besides the journal of the default group: a
/// file with the cluster's records, and a folder with a data folder for each other group.
inline constexpr std::string_view cluster_file = "cluster";
inline constexpr std::string_view groups_folder = "groups";

/// A data folder: its lock, its records, and a mark that says how many there must be. One flipped
/// bit in SQLite's log silently drops every later commit, and only the mark can tell.
///
/// It has no thread of its own. One thread at a time.
class Journal {
 public:
  /// Locks the folder, and makes it if it is missing or empty. Then visits each record, and only
  /// once all are found whole, starts to write. Throws `damaged`, `disk_failed` or `unavailable`.
  Journal(const std::filesystem::path& folder, const std::function<void(std::string_view)>& visit,
          const RecordFile::Progress& progress = {}, const std::string& vfs = {});

  RecordFile& records() { return *records_; }

  /// No start so far had this epoch or a later one.
  Epoch unused_epoch() const { return unused_epoch_; }

  /// Notes, and syncs, that the epoch is used. It goes into the mark, where it needs no new room,
  /// so a grid can start on a full disk.
  void use_epoch(Epoch epoch);

  /// Adds a record, which is synced when this returns.
  void append(std::string_view changes);

  /// The mark is written with each record, which covers a crash of the process. This makes it
  /// last through a loss of power too.
  void sync_mark() const { mark_->sync(); }

  /// Makes a folder of a backup's data, for a new grid. See `tuplegrid::restore`.
  static void restore(const std::filesystem::path& backup, const std::filesystem::path& folder,
                      bool replace);

  /// Gives another folder, as data of its own, all that a folder which isn't in use has.
  static void copy(const std::filesystem::path& from, const std::filesystem::path& to);

 private:
  void write_mark() const;

  File lock_;
  std::optional<RecordFile> records_;
  std::optional<File> mark_;
  Epoch unused_epoch_ = 0;
};

}  // namespace tuplegrid::engine
