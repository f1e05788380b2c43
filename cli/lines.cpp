#include "cli/lines.h"

#include <algorithm>

#include "cli/flaw.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t long_line_bytes = std::size_t{8} << 20;

// A search for one byte is many times quicker than one for either of two. It goes by stretches,
// since it would otherwise cross all of a text with only CRs for each line.
std::size_t find_line_end(std::string_view text) {
  constexpr std::size_t bytes_a_stretch = 512;
  for (std::size_t start = 0; start < text.size(); start += bytes_a_stretch) {
    const std::string_view stretch = text.substr(start, bytes_a_stretch);
    const std::size_t feed = stretch.find('\n');
    const std::size_t end = std::min(feed, stretch.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return start + end;
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<std::string_view> Lines::next() {
  for (std::string_view line; !(line = next_verbatim()).empty();) {
    // Files that were joined have one at each seam.
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    if (line.find_first_not_of(" \t") != std::string_view::npos) return line;
  }
  return std::nullopt;
}

std::string_view Lines::next_verbatim() {
  const std::string_view line = cut();
  if (!line.empty() && !(after_return_ && line == "\n")) ++number_;
  after_return_ = line.ends_with('\r');
  return line;
}

std::string_view Lines::cut() {
  joined_.clear();
  while (!ended_) {
    if (unread_.empty()) unread_ = read_();
    ended_ = unread_.empty();
    const std::size_t end = find_line_end(unread_);
    const bool is_whole = end != std::string_view::npos;
    const std::string_view part = is_whole ? unread_.substr(0, end + 1) : unread_;
    unread_.remove_prefix(part.size());
    if (is_whole && joined_.empty()) return part;
    if (joined_.size() + part.size() > longest_) {
      throw Flaw("line {} is longer than any tuple", number_ + 1);
    }
    // Pages that are never written cost nothing, and doubling would copy a long line again and
    // again.
    if (joined_.size() > long_line_bytes) joined_.reserve(longest_);
    joined_ += part;
    if (is_whole) break;
  }
  return joined_;
}

}  // namespace tuplegrid::cli
