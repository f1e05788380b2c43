#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tuplegrid::cli {

/// Ends the command with this message and status 2.
template <class... Parts>
[[noreturn]] void fail(fmt::format_string<Parts...> format, Parts&&... parts) {
  throw std::runtime_error(fmt::format(format, std::forward<Parts>(parts)...));
}

/// Fails with "cannot WHAT: " and the reason in `errno`.
[[noreturn]] void fail_with_errno(std::string_view what);

void write_message(std::string_view lines);

/// Tells the user something, on standard error. Control characters can't get through.
template <class... Parts>
void say(fmt::format_string<Parts...> format, Parts&&... parts) {
  write_message(fmt::format(format, std::forward<Parts>(parts)...));
}

/// The start of a user's text, in quotes and on one line.
std::string excerpt(std::string_view text);

/// "1 row", "47,914 rows".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace tuplegrid::cli
