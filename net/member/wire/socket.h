#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "net/security/tls.h"
#include "tuplegrid/batch.h"

namespace tuplegrid::net {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads "HOST:PORT", with an IPv6 host in square brackets. Throws `invalid_argument`.
  static Address parse(std::string_view text);
  std::string to_string() const;
};

/// `unavailable`, with what an errno says, or with 0 that the other end closed it.
Error connection_failed(int number);

/// Owns a connected TCP socket that belongs to no event loop, and its TLS if it has any.
class Socket {
 public:
  Socket() = default;
  /// Sets it up as every connection is.
  explicit Socket(int descriptor);
  Socket(Socket&& other) noexcept { *this = std::move(other); }
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  /// Throws `unavailable`.
  static Socket connect(const Address& address, Duration timeout);

  int descriptor() const { return descriptor_; }

  /// A client's end speaks TLS from now on, unless the context is null.
  void begin_tls(const TlsContext& context, const std::string& host);

  /// A server's end speaks it if the client does, so that one which doesn't can be told why it
  /// must.
  void offer_tls(TlsContext context) { offered_ = std::move(context); }

  bool is_plain() const { return !tls_ && !offered_; }
  bool is_established() const { return tls_ && tls_->is_established(); }

  // These never wait, and throw if the connection has failed.

  /// Sends what can go now. False if the rest must wait until the socket has room.
  bool send(FrameWriter& writer);

  /// False if nothing has come.
  bool receive(FrameReader& reader);

  /// Takes what somebody else has received into the reader's room.
  void accept(std::span<const char> bytes, FrameReader& reader);

 private:
  int descriptor_ = -1;
  std::unique_ptr<Tls> tls_;
  TlsContext offered_;
};

}  // namespace tuplegrid::net
