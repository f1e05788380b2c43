#include "engine/journal/record_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "engine/journal/checksum.h"
#include "engine/journal/file.h"
#include "engine/value/buffer.h"

namespace tuplegrid::engine {
namespace {

constexpr int application_id = 0x54'47'52'44;  // "TGRD"
constexpr std::size_t page_bytes = 16384;
constexpr std::size_t log_bytes = std::size_t{4} << 20;
constexpr std::size_t shrink_bytes = std::size_t{2} << 20;
// SQLite refuses a row of 1 GB, and makes a copy of each that it takes.
constexpr std::size_t row_bytes = std::size_t{32} << 20;
// The schema, the map of pages, and the root of each table.
constexpr std::int64_t fixed_pages = 4;
constexpr std::size_t write_version_offset = 18;

std::int64_t head_checksum(const RecordFile::Head& head) {
  return checksum({reinterpret_cast<const char*>(&head), sizeof head}, 0);
}

std::uint64_t new_grid() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1, INT64_MAX)(device);
}

std::uint64_t size_or_zero(const std::filesystem::path& path) {
  std::error_code missing;
  const std::uint64_t size = file_size(path, missing);
  return missing ? 0 : size;
}

}  // namespace

std::filesystem::path log_path(const std::filesystem::path& path) { return path.string() + "-wal"; }

void RecordFile::Close::operator()(sqlite3* database) const { sqlite3_close(database); }
void RecordFile::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void RecordFile::write_whole(const std::filesystem::path& path,
                             const std::function<void(const Add&)>& fill) {
  const std::filesystem::path unfinished = path.string() + ".unfinished";
  try {
    {
      RecordFile file(unfinished, Fresh());
      fill([&](std::string_view changes) { file.append(changes); });
      file.write_head({file.head_.grid, 1, file.last_});
      file.execute("COMMIT");
    }
    move_into_place(unfinished, path);
  } catch (...) {
    unlink(unfinished.c_str());
    throw;
  }
}

RecordFile::RecordFile(std::filesystem::path path, Fresh /*unused*/)
    : path_(std::move(path)), writing_(true), head_{new_grid()} {
  File(path_, O_CREAT | O_TRUNC | O_WRONLY);  // NOLINT(bugprone-unused-raii): it sets the mode.
  open({});
  // `auto_vacuum` is the first to write, and would leave a rollback journal if it came earlier.
  execute(fmt::format(
      "PRAGMA page_size = {}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
      "PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
      "PRAGMA application_id = {}; PRAGMA user_version = {};"
      "CREATE TABLE head (grid INTEGER, first INTEGER, last INTEGER, checksum INTEGER);"
      "CREATE TABLE records (number INTEGER PRIMARY KEY, checksum INTEGER, changes BLOB);"
      "INSERT INTO head DEFAULT VALUES",
      page_bytes, application_id, format_version));
}

RecordFile::RecordFile(std::filesystem::path path, const std::string& vfs)
    : path_(std::move(path)), had_log_(access(log_path(path_).c_str(), F_OK) == 0) {
  // Closing any descriptor of the file ends the locks that SQLite has on it, so this comes first.
  const std::string header = File(path_, O_RDONLY).read(write_version_offset + 1);
  // SQLite would take an empty file for a new database, and delete its log.
  if (header.size() <= write_version_offset) throw damage("it is cut short");
  open(vfs);
  try {
    read_head(header);
  } catch (const Error&) {
    close_unwritten();
    throw;
  }
}

RecordFile::~RecordFile() {
  if (!writing_) close_unwritten();
}

void RecordFile::close_unwritten() {
  database_.reset();
  if (!had_log_ && size_or_zero(log_path(path_)) == 0) unlink(log_path(path_).c_str());
}

void RecordFile::open(const std::string& vfs) {
  sqlite3* database = nullptr;
  // An absolute path can't be taken for a URI or for ":memory:".
  const int code = sqlite3_open_v2(absolute(path_).c_str(), &database,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                   vfs.empty() ? nullptr : vfs.c_str());
  database_.reset(database);
  if (code != SQLITE_OK) fail(code);
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  // This also keeps the log's index in memory, so there is no third file.
  execute("PRAGMA locking_mode = EXCLUSIVE");
}

void RecordFile::read_head(std::string_view header) {
  if (number("PRAGMA application_id") != application_id) throw damage("it is not a Tuplegrid file");
  const std::int64_t version = number("PRAGMA user_version");
  if (version > format_version) {
    throw Error(ErrorCode::damaged,
                fmt::format("{} has format version {}, and this release reads up to version {}: "
                            "use a newer release. Nothing was changed",
                            path_.string(), version, format_version));
  }
  const Statement select = prepare("SELECT grid, first, last, checksum FROM head");
  if (version < 1 || !step(select)) throw damage("it has no head");
  const auto column = [&](int at) -> std::uint64_t {
    return sqlite3_column_int64(select.get(), at);
  };
  head_ = {column(0), column(1), column(2)};
  if (sqlite3_column_int64(select.get(), 3) != head_checksum(head_))
    throw damage("its head fails its checksum");
  // A flipped bit in the header can leave a file that reads well and refuses every write.
  const char write_version = header[write_version_offset];
  if (write_version != 1 && write_version != 2) throw damage("its header is wrong");
}

void RecordFile::write_head(const Head& head) {
  execute(fmt::format("UPDATE head SET grid = {}, first = {}, last = {}, checksum = {}", head.grid,
                      head.first, head.last, head_checksum(head)));
  head_ = head;
}

// SQLite applies any log that lies beside a file, even one of another grid.
std::int64_t RecordFile::next_checksum(std::string_view changes) const {
  return checksum(changes, head_.grid + last_ + 1);
}

void RecordFile::read(RecordNumber least_last, const std::function<void(std::string_view)>& visit,
                      const Progress& progress) {
  // Checksums cover the records, and this covers the free pages that later records will use.
  const Statement check = prepare("PRAGMA quick_check(1)");
  const auto* verdict =
      step(check) ? reinterpret_cast<const char*>(sqlite3_column_text(check.get(), 0)) : nullptr;
  if (verdict == nullptr || verdict != std::string_view("ok"))
    throw damage("its pages don't add up");

  const std::uint64_t total = size_or_zero(path_) + size_or_zero(log_path(path_));
  const Statement select = prepare(fmt::format(
      "SELECT number, checksum, changes FROM records WHERE number >= {} ORDER BY number",
      head_.first));
  std::uint64_t done = 0;
  std::string begun;
  for (last_ = head_.first - 1; step(select); ++last_) {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(select.get(), 2));
    const std::string_view changes(data, sqlite3_column_bytes(select.get(), 2));
    const std::int64_t stored_sum = sqlite3_column_int64(select.get(), 1);
    const std::int64_t sum = next_checksum(changes);
    const bool goes_on = stored_sum == ~sum;
    if (static_cast<RecordNumber>(sqlite3_column_int64(select.get(), 0)) != last_ + 1 ||
        (stored_sum != sum && !goes_on)) {
      throw damage(fmt::format("record {} is missing or fails its checksum", last_ + 1));
    }
    if (goes_on || !begun.empty()) begun += changes;
    try {
      if (!goes_on) visit(begun.empty() ? changes : std::exchange(begun, {}));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::disk_failed) throw;
      throw damage(fmt::format("record {} can't be read: {}", last_ + 1, error.what()));
    }
    done += changes.size();
    if (progress) progress(std::min(done, total), total);
  }
  if (!begun.empty()) throw damage(fmt::format("the rest of record {} is missing", last_));
  if (const RecordNumber due = std::max(least_last, head_.last); last_ < due) {
    throw damage(fmt::format("it ends at record {}, and {} were written", last_, due));
  }
  if (progress) progress(total, total);
}

void RecordFile::start_writing() {
  writing_ = true;
  // A log that is overwritten in place syncs twice as fast as one that grows, so it is kept.
  execute(fmt::format(
      "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;"
      "PRAGMA wal_autocheckpoint = {}; PRAGMA journal_size_limit = {}",
      log_bytes / page_bytes, 2 * log_bytes));
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  // The last process may have left commits that it never synced, or failed to. They were read from
  // the system's cache, and are about to be shown and built on.
  fold_log();
}

void RecordFile::append(std::string_view changes) {
  if (!insert_) insert_ = prepare("INSERT INTO records VALUES (?, ?, ?)");
  const auto insert = [this](std::string_view part, bool goes_on) {
    const std::int64_t sum = next_checksum(part);
    sqlite3_reset(insert_.get());
    sqlite3_bind_int64(insert_.get(), 1, static_cast<std::int64_t>(last_ + 1));
    sqlite3_bind_int64(insert_.get(), 2, goes_on ? ~sum : sum);
    sqlite3_bind_blob64(insert_.get(), 3, part.data(), part.size(), SQLITE_STATIC);
    step(insert_);
    ++last_;
  };
  if (changes.size() <= row_bytes) return insert(changes, false);

  const RecordNumber last_before = last_;
  execute("SAVEPOINT parts");
  try {
    for (; changes.size() > row_bytes; changes.remove_prefix(row_bytes))
      insert(changes.substr(0, row_bytes), true);
    insert(changes, false);
    execute("RELEASE parts");
  } catch (const Error&) {
    // After some errors SQLite has rolled back already, and this fails to no harm.
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    last_ = last_before;
    throw;
  }
}

std::uint64_t RecordFile::used_bytes() const {
  return (number("PRAGMA page_count") - number("PRAGMA freelist_count") - fixed_pages) * page_bytes;
}

std::uint64_t RecordFile::room_bytes() const {
  std::error_code unknown;
  const std::uint64_t available = space(path_, unknown).available;
  return unknown ? UINT64_MAX : available + number("PRAGMA freelist_count") * page_bytes;
}

bool RecordFile::sweep(std::uint64_t step_bytes) {
  // Removing a record takes about as long as removing this many of its bytes.
  constexpr std::uint64_t least_bytes = 512;
  RecordNumber through = 0;
  {
    const Statement select = prepare(
        fmt::format("SELECT number, length(changes) FROM records WHERE number < {}", head_.first));
    for (std::uint64_t bytes = 0; bytes < step_bytes && step(select);) {
      through = sqlite3_column_int64(select.get(), 0);
      bytes += least_bytes + sqlite3_column_int64(select.get(), 1);
    }
  }
  if (through == 0) return false;
  execute(fmt::format("DELETE FROM records WHERE number <= {}", through));
  return true;
}

bool RecordFile::shrink(std::uint64_t kept_bytes) {
  const std::uint64_t size = number("PRAGMA page_count") * page_bytes;
  const std::uint64_t unused = number("PRAGMA freelist_count") * page_bytes;
  const std::uint64_t surplus = std::min(unused, size - std::min(size, kept_bytes));
  if (surplus > kept_bytes / 8) {
    const std::uint64_t pages = std::min(surplus, shrink_bytes) / page_bytes + 1;
    execute(fmt::format("PRAGMA incremental_vacuum({})", pages));
    return true;
  }
  // The file shrinks only when the log is moved into it.
  if (size_or_zero(sqlite3_db_filename(database_.get(), "main")) > size) fold_log();
  return false;
}

void RecordFile::fold_log() {
  // It syncs the log before it asks for any room.
  const int code = sqlite3_wal_checkpoint(database_.get(), "main");
  if (code != SQLITE_OK && code != SQLITE_FULL) fail(code);
}

RecordFile::Statement RecordFile::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  const int code = sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr);
  if (code != SQLITE_OK) fail(code);
  return Statement(statement);
}

bool RecordFile::step(const Statement& statement) const {
  const int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(code);
  return code == SQLITE_ROW;
}

void RecordFile::execute(const std::string& sql) const {
  const int code = sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) fail(code);
}

std::int64_t RecordFile::number(const std::string& sql) const {
  const Statement statement = prepare(sql);
  return step(statement) ? sqlite3_column_int64(statement.get(), 0) : 0;
}

Error RecordFile::damage(std::string_view how) const {
  return {ErrorCode::damaged,
          fmt::format("{} is damaged: {}. Nothing was changed", path_.string(), how)};
}

void RecordFile::fail(int code) const {
  const bool of_content = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  if (!writing_ && of_content) throw damage(sqlite3_errmsg(database_.get()));
  std::string cause = code == SQLITE_FULL ? "the disk is full" : sqlite3_errstr(code);
  if (const int number = sqlite3_system_errno(database_.get());
      code == SQLITE_IOERR && number != 0) {
    cause += fmt::format(" ({})", std::system_category().message(number));
  }
  throw Error(ErrorCode::disk_failed,
              fmt::format("can't {} {}: {}", writing_ ? "write" : "read", path_.string(), cause));
}

}  // namespace tuplegrid::engine
