#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace tuplegrid::cli {

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

/// Empty unless the descriptor is a terminal.
std::optional<TerminalSize> terminal_size(int descriptor);

/// Nobody reads standard output any more, as after `| head`.
struct ReaderGone : std::runtime_error {
  ReaderGone() : std::runtime_error("the output's reader has gone") {}
};

/// Writes all of it now. False if it can't, with the reason in `errno`.
bool write_all(int descriptor, std::string_view bytes);

/// Writes all of it to standard output now. Throws if it can't, ReaderGone for a closed pipe.
void write_output(std::string_view bytes);

}  // namespace tuplegrid::cli
