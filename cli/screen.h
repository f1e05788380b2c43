#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "cli/terminal.h"
#include "cli/unicode.h"

namespace tuplegrid::cli {

/// Draws over the last picture, without flicker. What doesn't fit the terminal is left out.
class Screen {
 public:
  explicit Screen(TerminalSize size) : size_(size) {}

  static void clear() { write_output("\x1b[2J"); }

  void heading(std::string_view text) { line(text, "1;36"); }

  /// The text must be printable. The style is that of the terminal's SGR sequence.
  void line(std::string_view text = {}, std::string_view style = {}) {
    if (++rows_ >= size_.rows) return;
    picture_ +=
        fmt::format("\x1b[{}m{}\x1b[m\x1b[K\n", style, leading_columns(text, size_.columns - 1));
  }

  std::string picture() const { return picture_ + "\x1b[J"; }

 private:
  TerminalSize size_;
  std::size_t rows_ = 0;
  std::string picture_ = "\x1b[H";
};

}  // namespace tuplegrid::cli
