#include "cli/message.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/unicode.h"

namespace tuplegrid::cli {

void fail_with_errno(std::string_view what) {
  fail("cannot {}: {}", what, std::generic_category().message(errno));
}

void write_message(std::string_view lines) { std::fputs(printable_lines(lines).c_str(), stderr); }

std::string excerpt(std::string_view text) {
  const std::string safe = printable(text.substr(0, 1000));
  const std::string_view start = leading_columns(safe, 60);
  return fmt::format("\"{}{}\"", start, start.size() < safe.size() ? "…" : "");
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(number), noun, number == 1 ? "" : "s");
}

}  // namespace tuplegrid::cli
