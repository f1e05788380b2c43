#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/descriptor.h"
#include "cli/import/progress.h"

namespace tuplegrid::cli {

/// A file as UTF-8 without a byte-order mark, which can be read again and again. A pipe, or text in
/// another encoding, is first copied to a temporary file.
class Source {
 public:
  /// The path "-" is standard input. An empty encoding is UTF-8, or UTF-16 with a byte-order mark.
  Source(const std::string& path, const std::string& encoding, Progress& progress);

  /// The next bytes, which last until the next call. None at the end.
  std::string_view read();
  void rewind() { offset_ = start_; }

 private:
  void use(Descriptor file);
  Descriptor copy_stream();
  Descriptor decode(const std::string& encoding);

  Descriptor file_;
  Progress& progress_;
  std::string buffer_;
  std::uint64_t start_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace tuplegrid::cli
