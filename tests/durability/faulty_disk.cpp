#include "tests/durability/faulty_disk.h"

#include "tests/durability/durability.h"

namespace tuplegrid::test {
namespace {

constexpr std::size_t sector_bytes = 512;

}  // namespace

FaultyDisk::FaultyDisk(std::uint64_t seed) : vfs_{*real_, this}, random_(seed) {
  vfs_.zName = name_.c_str();
  vfs_.szOsFile += sizeof(Methods);
  vfs_.xOpen = [](sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted) {
    return static_cast<Vfs*>(vfs)->disk->open(path, file, flags, granted);
  };
  vfs_.xDelete = [](sqlite3_vfs* vfs, const char* path, int sync_folder) {
    return static_cast<Vfs*>(vfs)->disk->remove(path, sync_folder);
  };
  sqlite3_vfs_register(&vfs_, 0);
}

FaultyDisk::~FaultyDisk() { sqlite3_vfs_unregister(&vfs_); }

void FaultyDisk::start(Fault fault, std::size_t operations) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  operations_left_ = operations;
  has_struck_ = false;
  changed_.notify_all();
}

void FaultyDisk::mend() {
  const std::lock_guard lock(mutex_);
  fault_.reset();
  changed_.notify_all();
}

bool FaultyDisk::has_struck() const {
  const std::lock_guard lock(mutex_);
  return has_struck_;
}

void FaultyDisk::lose_power() {
  const std::lock_guard lock(mutex_);
  for (auto& [path, platter] : platters_) {
    save(platter, false);
    write_file(path, platter.bytes);
  }
}

void FaultyDisk::save(Platter& platter, bool all) {
  // Losing little finds other faults than losing much.
  std::bernoulli_distribution lost(all ? 0 : std::array{0.01, 0.5, 1.0}[random_() % 3]);
  for (const auto& [offset, bytes] : std::exchange(platter.unsynced, {})) {
    if (!bytes && !lost(random_)) platter.bytes.resize(offset);
    for (std::size_t done = 0, size = 0; bytes && done < bytes->size(); done += size) {
      const std::size_t at = offset + done;
      size = std::min(bytes->size() - done, all ? SIZE_MAX : sector_bytes - at % sector_bytes);
      if (lost(random_)) continue;
      platter.bytes.resize(std::max(platter.bytes.size(), at + size));
      platter.bytes.replace(at, size, *bytes, done, size);
    }
  }
}

const FaultyDisk::Methods& FaultyDisk::methods_of(sqlite3_file* file) {
  return *static_cast<const Methods*>(file->pMethods);
}

std::optional<Fault> FaultyDisk::next_operation() {
  if (operations_left_ == 0) return fault_;
  --operations_left_;
  return std::nullopt;
}

int FaultyDisk::strike(int code) {
  // The first failure is slow in coming, so that readers get every chance to see what it undoes.
  if (!std::exchange(has_struck_, true)) std::this_thread::sleep_for(2ms);
  return code;
}

int FaultyDisk::open(const char* path, sqlite3_file* file, int flags, int* granted) {
  const int code = real_->xOpen(real_, path, file, flags, granted);
  if (code != SQLITE_OK || path == nullptr) return code;
  const std::lock_guard lock(mutex_);
  if (!platters_.contains(path)) platters_[path].bytes = read_file(path);
  auto* methods = new (reinterpret_cast<char*>(file) + real_->szOsFile)
      Methods{*file->pMethods, file->pMethods, this, &platters_[path]};
  methods->xWrite = [](sqlite3_file* self, const void* data, int size, sqlite3_int64 offset) {
    const std::string_view bytes(static_cast<const char*>(data), size);
    return methods_of(self).disk->write(self, bytes, offset);
  };
  methods->xTruncate = [](sqlite3_file* self, sqlite3_int64 size) {
    return methods_of(self).disk->truncate(self, size);
  };
  methods->xSync = [](sqlite3_file* self, int) { return methods_of(self).disk->sync(self); };
  file->pMethods = methods;
  return SQLITE_OK;
}

int FaultyDisk::remove(const char* path, int sync_folder) {
  const std::lock_guard lock(mutex_);
  if (next_operation() == Fault::halt) return strike(SQLITE_IOERR_DELETE);
  platters_.erase(path);
  return real_->xDelete(real_, path, sync_folder);
}

int FaultyDisk::write(sqlite3_file* file, std::string_view bytes, std::size_t offset) {
  const std::lock_guard lock(mutex_);
  const Methods& methods = methods_of(file);
  const std::optional<Fault> fault = next_operation();
  if (fault == Fault::halt) return strike(SQLITE_IOERR_WRITE);
  std::size_t size = fault == Fault::torn_write ? random_() % bytes.size() : bytes.size();
  if (sqlite3_int64 end = 0; fault == Fault::full) {
    methods.xFileSize(file, &end);
    size =
        std::clamp<sqlite3_int64>(end - static_cast<sqlite3_int64>(offset), 0, std::ssize(bytes));
  }
  methods.platter->unsynced.push_back({offset, std::string(bytes.substr(0, size))});
  const int code = methods.real->xWrite(file, bytes.data(), static_cast<int>(size),
                                        static_cast<sqlite3_int64>(offset));
  if (size == bytes.size()) return code;
  return strike(fault == Fault::full ? SQLITE_FULL : SQLITE_IOERR_WRITE);
}

int FaultyDisk::truncate(sqlite3_file* file, std::size_t size) {
  const std::lock_guard lock(mutex_);
  if (next_operation() == Fault::halt) return strike(SQLITE_IOERR_TRUNCATE);
  methods_of(file).platter->unsynced.push_back({size, std::nullopt});
  return methods_of(file).real->xTruncate(file, static_cast<sqlite3_int64>(size));
}

int FaultyDisk::sync(sqlite3_file* file) {
  std::unique_lock lock(mutex_);
  std::optional<Fault> fault = next_operation();
  if (fault == Fault::stall) {
    has_struck_ = true;
    // It ends by itself, or a test that fails couldn't close its grid.
    if (!changed_.wait_for(lock, patience, [this] { return fault_ != Fault::stall; }))
      fault_.reset();
    fault = fault_;
  }
  if (fault == Fault::halt) return strike(SQLITE_IOERR_FSYNC);
  save(*methods_of(file).platter, fault != Fault::failed_sync);
  return fault == Fault::failed_sync ? strike(SQLITE_IOERR_FSYNC) : SQLITE_OK;
}

}  // namespace tuplegrid::test
