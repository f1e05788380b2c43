#include "engine/journal/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/journal/checksum.h"
#include "engine/value/buffer.h"

namespace tuplegrid::engine {
namespace {

namespace fs = std::filesystem;

struct Mark {
  std::uint64_t grid;
  RecordNumber last;
  std::uint64_t unused_epoch;
  std::int64_t sum = checksum(bytes().substr(0, offsetof(Mark, sum)), 0);

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof(Mark)}; }
};

fs::path records_path(const fs::path& folder) { return folder / "journal.db"; }
fs::path mark_path(const fs::path& folder) { return folder / "journal.mark"; }
bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool has_data(const fs::path& folder) {
  return is_there(records_path(folder)) || is_there(log_path(records_path(folder))) ||
         is_there(mark_path(folder));
}

File lock_folder(const fs::path& folder) {
  make_private_folder(folder);
  File lock(folder, O_RDONLY | O_DIRECTORY);
  if (!lock.try_lock()) {
    throw Error(ErrorCode::unavailable,
                fmt::format("{} is in use by another grid or process", folder.string()));
  }
  // A folder with other things in it may be shared on purpose. The files are private even there.
  if (std::error_code ignored; is_empty(folder, ignored)) lock.make_private();
  return lock;
}

[[noreturn]] void throw_damaged(const fs::path& path, std::string_view how) {
  throw Error(ErrorCode::damaged, fmt::format("{} is {}. Nothing was changed", path.string(), how));
}

void create_mark(const fs::path& folder, const RecordFile::Head& head) {
  const fs::path unfinished = mark_path(folder).string() + ".unfinished";
  File(unfinished, O_CREAT | O_TRUNC | O_WRONLY).overwrite(Mark{head.grid, head.last, 0}.bytes());
  move_into_place(unfinished, mark_path(folder));
}

Mark read_mark(const fs::path& folder, const RecordFile::Head& head) {
  const std::string bytes = File(mark_path(folder), O_RDONLY).read(sizeof(Mark) + 1);
  if (bytes.size() == sizeof(Mark)) {
    const auto stored = load<Mark>(bytes.data());
    if (bytes == Mark{head.grid, stored.last, stored.unused_epoch}.bytes()) return stored;
  }
  throw_damaged(mark_path(folder), "damaged, or belongs to other data");
}

}  // namespace

Journal::Journal(const fs::path& folder, const std::function<void(std::string_view)>& visit,
                 const RecordFile::Progress& progress, const std::string& vfs)
    : lock_(lock_folder(folder)) {
  if (!has_data(folder)) RecordFile::write_whole(records_path(folder), [](const auto&) {});
  if (!is_there(records_path(folder))) throw_damaged(records_path(folder), "missing");
  // The mark is made after the file, and before any record or log.
  const bool has_mark = is_there(mark_path(folder));
  const bool has_log = is_there(log_path(records_path(folder)));
  RecordFile& file = records_.emplace(records_path(folder), vfs);
  const Mark mark = has_mark ? read_mark(folder, file.head()) : Mark{};
  unused_epoch_ = mark.unused_epoch;
  file.read(mark.last, visit, progress);
  if (!has_mark && (has_log || file.last() > 0)) throw_damaged(mark_path(folder), "missing");
  if (!has_mark) create_mark(folder, file.head());
  mark_.emplace(mark_path(folder), O_WRONLY);
  file.start_writing();
}

void Journal::write_mark() const {
  mark_->overwrite(Mark{records_->head().grid, records_->last(), unused_epoch_}.bytes());
}

void Journal::use_epoch(Epoch epoch) {
  unused_epoch_ = epoch + 1;
  write_mark();
  sync_mark();
}

void Journal::append(std::string_view changes) {
  records_->append(changes);
  try {
    write_mark();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The record is safe, and must not be reported as failed. An older mark is still true.
  }
}

void Journal::copy(const fs::path& from, const fs::path& to) {
  const fs::path backup = from / "copy.db";
  RecordFile::write_whole(backup,
                          [&](const RecordFile::Add& add) { const Journal source(from, add); });
  restore(backup, to, true);
  remove_file(backup);
}

void Journal::restore(const fs::path& backup, const fs::path& folder, bool replace) {
  std::optional<RecordFile> source(backup);
  // A damaged backup must not leave even an empty folder, which would open as an empty grid.
  if (!is_there(folder)) source->read(0, [](std::string_view) {});
  const File lock = lock_folder(folder);
  if (has_data(folder) && !replace) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} has data already, and was left as it is", folder.string()));
  }
  const fs::path restored = records_path(folder).string() + ".restored";
  RecordFile::write_whole(restored, [&](const RecordFile::Add& add) { source->read(0, add); });
  source.reset();
  // From the new mark on, a crash leaves a folder that refuses to open, never a mix of the two.
  create_mark(folder, RecordFile(restored).head());
  remove_file(log_path(records_path(folder)));
  if (is_there(folder / cluster_file)) {
    std::error_code ignored;
    remove_all(folder / groups_folder, ignored);
    remove_file(folder / cluster_file);
  }
  move_into_place(restored, records_path(folder));
}

}  // namespace tuplegrid::engine
