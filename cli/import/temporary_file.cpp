#include "cli/import/temporary_file.h"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "cli/terminal.h"

namespace tuplegrid::cli {

Descriptor temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "tuplegrid-XXXXXX";
  Descriptor file(mkstemp(path.data()), "make a temporary file (see TMPDIR)");
  unlink(path.c_str());
  return file;
}

void append(const Descriptor& temporary, std::string_view bytes) {
  if (!write_all(temporary.get(), bytes)) fail_with_errno("write a temporary file (see TMPDIR)");
}

void read_back(const Descriptor& temporary, std::uint64_t offset, std::span<char> room) {
  const ssize_t size = pread(temporary.get(), room.data(), room.size(), static_cast<off_t>(offset));
  if (std::cmp_not_equal(size, room.size())) fail_with_errno("read a temporary file");
}

}  // namespace tuplegrid::cli
