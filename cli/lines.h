#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tuplegrid/definition.h"

namespace tuplegrid::cli {

inline constexpr std::string_view byte_order_mark = "\ufeff";

/// Cuts a stream into lines, however they end.
class Lines {
 public:
  /// JSON can take six bytes to write one.
  static constexpr std::size_t longest_json = 6 * default_max_tuple_bytes;

  /// `read` gives the stream's next bytes, and none at its end. A longer line than `longest` fails.
  explicit Lines(std::function<std::string_view()> read, std::size_t longest = longest_json)
      : read_(std::move(read)), longest_(longest) {}

  /// The next line that isn't blank, without its end or a byte-order mark. It lasts until the next
  /// call.
  std::optional<std::string_view> next();

  /// The bytes as they are, through the next CR or LF, so the LF of a CRLF comes alone. None at the
  /// end.
  std::string_view next_verbatim();

  /// The number of the last line given, from 1.
  std::uint64_t number() const { return number_; }

 private:
  std::string_view cut();

  std::function<std::string_view()> read_;
  std::size_t longest_;
  std::string_view unread_;
  std::string joined_;
  std::uint64_t number_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace tuplegrid::cli
