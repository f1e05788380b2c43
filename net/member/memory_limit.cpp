#include "net/member/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace tuplegrid::net {
namespace {

/// The lowest limit that the file gives in the group's folder or in one above it.
std::uint64_t group_limit(const std::filesystem::path& root, std::filesystem::path group,
                          const char* file) {
  std::uint64_t lowest = UINT64_MAX;
  for (group = group.relative_path();; group = group.parent_path()) {
    if (std::uint64_t limit = 0; std::ifstream(root / group / file) >> limit)
      lowest = std::min(lowest, limit);
    if (group.empty()) return lowest;
  }
}

}  // namespace

std::uint64_t default_memory_limit() {
  std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) {
      bytes = std::min(bytes, group_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (line.contains(":memory:")) {
      bytes = std::min(bytes, group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes / 4 * 3;
}

}  // namespace tuplegrid::net
