#include "net/protocol/message.h"

#include <fmt/format.h>

namespace tuplegrid::net {

Error message_too_large(std::size_t tuple_limit) {
  return {ErrorCode::too_large, fmt::format("a request or its reply would be past {} MiB",
                                            body_limit(tuple_limit) >> 20)};
}

Error tuple_too_large(std::size_t bytes, std::size_t tuple_limit) {
  constexpr std::size_t mebibyte = 1 << 20;
  return {ErrorCode::too_large,
          fmt::format("a tuple of {} bytes is past the limit of {}", bytes,
                      tuple_limit % mebibyte == 0 ? fmt::format("{} MiB", tuple_limit / mebibyte)
                                                  : fmt::format("{} bytes", tuple_limit))};
}

}  // namespace tuplegrid::net
