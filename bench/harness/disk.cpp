#include "bench/harness/disk.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "bench/harness/process.h"

namespace tuplegrid::bench {
namespace {

using namespace std::chrono_literals;

// Its input is the folder's name, and ends when we close it or when we end, by whatever cause.
constexpr const char* remover_script = R"sh(trap '' HUP INT TERM; rm -rf -- "$(cat)")sh";

constexpr std::uint64_t stray_bytes = 64 << 10;

std::string make_folder() {
  std::string path = absolute(std::filesystem::temp_directory_path()) / "tuplegrid-bench-XXXXXX";
  checked(mkdtemp(path.data()) == nullptr ? -1 : 0, "mkdtemp");
  return path;
}

std::uint64_t written_bytes(pid_t process) {
  std::ifstream counters(fmt::format("/proc/{}/io", process));
  std::string name;
  for (std::uint64_t count = 0; counters >> name >> count;) {
    if (name == "write_bytes:") return count;
  }
  throw std::runtime_error("the kernel doesn't tell what the server has written");
}

}  // namespace

TemporaryFolder::TemporaryFolder()
    : path_(make_folder()), remover_(popen(remover_script, "we"), pclose) {
  checked(remover_ ? 0 : -1, "popen");
  std::fputs(path_.c_str(), remover_.get());
  checked(std::fflush(remover_.get()), "fflush");
}

std::uint64_t TemporaryFolder::megabytes() const {
  std::uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(path_)) bytes += file.file_size();
  return bytes / 1'000'000;
}

TemporaryFolder folder_on_disk() {
  TemporaryFolder folder;
  struct statfs system{};
  checked(statfs(folder.path().c_str(), &system), "statfs");
  require(system.f_type != TMPFS_MAGIC, "temporary files lie in memory: set TMPDIR to a disk");
  return folder;
}

DiskWatch::DiskWatch(pid_t process) : process_(process), earlier_bytes_(written_bytes(process)) {}

bool DiskWatch::look() {
  last_look_ = Clock::now();
  const std::uint64_t bytes = written_bytes(process_) - earlier_bytes_;
  if (bytes < bytes_ + stray_bytes) return false;
  bytes_ = bytes;
  last_write_ = last_look_;
  return true;
}

// Once it has started, a slow sync must not pass for the end.
bool DiskWatch::is_quiet() const { return last_look_ - last_write_ > (bytes_ == 0 ? 50ms : 500ms); }

Seconds await_quiet_disk(pid_t process) {
  DiskWatch disk(process);
  for (; !disk.is_quiet(); disk.look()) std::this_thread::sleep_for(2ms);
  return disk.busy_time();
}

}  // namespace tuplegrid::bench
