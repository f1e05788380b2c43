#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tuplegrid::cli {

inline constexpr std::string_view byte_order_mark = "\ufeff";

/// Cuts a stream into lines, however they end, and passes over the blank ones.
class Lines {
 public:
  /// `read` gives the stream's next bytes, and none at its end.
  explicit Lines(std::function<std::string_view()> read) : read_(std::move(read)) {}

  /// The line lasts until the next call.
  std::optional<std::string_view> next();

  /// The number of the last line given, from 1.
  std::uint64_t number() const { return number_; }

 private:
  std::optional<std::string_view> next_even_if_blank();

  std::function<std::string_view()> read_;
  std::string_view unread_;
  std::string joined_;
  std::uint64_t number_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace tuplegrid::cli
