#include "cli/lines.h"

#include <algorithm>
#include <utility>

#include "cli/message.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::cli {
namespace {

// JSON can take six bytes to write one.
constexpr std::size_t longest_line = 6 * default_max_tuple_bytes;

}  // namespace

std::optional<std::string_view> Lines::next() {
  while (auto line = next_even_if_blank()) {
    if (++number_ == 1 && line->starts_with(byte_order_mark)) {
      line->remove_prefix(byte_order_mark.size());
    }
    if (line->find_first_not_of(" \t") != std::string_view::npos) return line;
  }
  return std::nullopt;
}

std::optional<std::string_view> Lines::next_even_if_blank() {
  joined_.clear();
  while (!ended_) {
    if (unread_.empty()) unread_ = read_();
    ended_ = unread_.empty();
    if (std::exchange(after_return_, false) && unread_.starts_with('\n')) unread_.remove_prefix(1);
    const auto* const end =
        std::ranges::find_if(unread_, [](char byte) { return byte == '\n' || byte == '\r'; });
    const std::string_view part(unread_.begin(), end);
    unread_.remove_prefix(part.size());
    if (!unread_.empty()) {
      after_return_ = *end == '\r';
      unread_.remove_prefix(1);
      return joined_.empty() ? part : joined_ += part;
    }
    joined_ += part;
    if (joined_.size() > longest_line) fail("line {} is longer than any tuple", number_ + 1);
  }
  if (joined_.empty()) return std::nullopt;
  return joined_;
}

}  // namespace tuplegrid::cli
