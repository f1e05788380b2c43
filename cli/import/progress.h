#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tuplegrid::cli {

/// A progress bar on standard error, if that is a terminal.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Names the work whose progress is shown from now on.
  void begin(std::string_view work);
  void show(std::uint64_t done, std::uint64_t total);

  /// Makes way for a message.
  void clear();

 private:
  /// Zero without a terminal.
  std::size_t columns_ = 0;
  std::string work_;
  std::optional<std::uint64_t> shown_percent_;
};

}  // namespace tuplegrid::cli
