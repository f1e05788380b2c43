#include "cli/import/temporary_file.h"

#include <cstdlib>
#include <filesystem>

namespace tuplegrid::cli {

Descriptor temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "tuplegrid-XXXXXX";
  Descriptor file(mkstemp(path.data()), "make a temporary file (see TMPDIR)");
  unlink(path.c_str());
  return file;
}

void append(const Descriptor& temporary, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(temporary.get(), bytes.data(), bytes.size());
    if (written < 0) fail_with_errno("write a temporary file (see TMPDIR)");
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace tuplegrid::cli
