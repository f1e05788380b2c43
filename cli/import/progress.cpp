#include "cli/import/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "cli/terminal.h"
#include "cli/unicode.h"

namespace tuplegrid::cli {

Progress::Progress() {
  if (const auto size = terminal_size(STDERR_FILENO)) columns_ = size->columns;
}

void Progress::begin(std::string_view work) {
  clear();
  work_ = work;
}

void Progress::show(std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t width = 40;
  if (columns_ == 0 || work_.empty() || total == 0) return;
  const std::uint64_t percent = 100 * done / total;
  if (percent == shown_percent_) return;
  shown_percent_ = percent;
  const std::uint64_t filled = width * percent / 100;
  const std::string bar =
      fmt::format("{:<8} {:>3}% {:█<{}}{:░<{}}", work_, percent, "", filled, "", width - filled);
  std::fputs(fmt::format("\r{}", leading_columns(bar, columns_ - 1)).c_str(), stderr);
}

void Progress::clear() {
  if (shown_percent_) std::fputs("\r\x1b[K", stderr);
  shown_percent_.reset();
}

}  // namespace tuplegrid::cli
