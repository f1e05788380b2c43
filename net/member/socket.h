#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tuplegrid/batch.h"

namespace tuplegrid::net {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads "HOST:PORT", with an IPv6 host in square brackets. Throws `invalid_argument`.
  static Address parse(std::string_view text);
  std::string to_string() const;
};

/// Owns a connected, non-blocking TCP socket that belongs to no event loop.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(other.release()) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  /// Throws `unavailable`.
  static Socket connect(const Address& address, Duration timeout);

  int descriptor() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

}  // namespace tuplegrid::net
