#include "engine/journal/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

[[noreturn]] void fail(std::string_view doing, const std::filesystem::path& path,
                       int cause = errno) {
  throw Error(ErrorCode::disk_failed, fmt::format("can't {} {}: {}", doing, path.string(),
                                                  std::system_category().message(cause)));
}

void sync_folder_of(const std::filesystem::path& path) {
  File(path.has_parent_path() ? path.parent_path() : ".", O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  check(descriptor_ >= 0, "open");
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::check(bool succeeded, std::string_view doing) const {
  if (!succeeded) fail(doing, path_);
}

std::string File::read(std::size_t most) const {
  std::string bytes(most, '\0');
  const ssize_t count = pread(descriptor_, bytes.data(), most, 0);
  check(count >= 0, "read");
  bytes.resize(count);
  return bytes;
}

void File::overwrite(std::string_view bytes) const {
  errno = ENOSPC;
  check(pwrite(descriptor_, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "write");
}

void File::sync() const { check(fsync(descriptor_) == 0, "sync"); }

void File::make_private() const {
  check(fchmod(descriptor_, S_IRWXU) == 0 || errno == EPERM, "set the mode of");
}

bool File::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  check(errno == EWOULDBLOCK, "lock");
  return false;
}

void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to) {
  File(from, O_RDONLY).sync();
  if (rename(from.c_str(), to.c_str()) != 0) fail("write", to);
  sync_folder_of(to);
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path unfinished = path.string() + ".unfinished";
  // One that is left over may be another's, or readable by others.
  remove_file(unfinished);
  File(unfinished, O_CREAT | O_EXCL | O_WRONLY).overwrite(bytes);
  move_into_place(unfinished, path);
}

void remove_file(const std::filesystem::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) fail("remove", path);
}

void make_private_folder(const std::filesystem::path& path) {
  if (path.has_parent_path() && !path.has_filename())
    return make_private_folder(path.parent_path());
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) return;
  if (path.has_parent_path()) make_private_folder(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("create", path);
  sync_folder_of(path);
}

}  // namespace tuplegrid::engine
