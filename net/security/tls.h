#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/protocol/frame.h"
#include "tuplegrid/security.h"

struct bio_st;
struct ssl_st;
struct ssl_ctx_st;

namespace tuplegrid::net {

/// What the connections of one side share. Making one throws `invalid_argument`.
using TlsContext = std::shared_ptr<ssl_ctx_st>;
TlsContext server_context(const SecurityFolder& folder);
TlsContext client_context(std::string_view authority);

/// One end of a TLS 1.3 connection. It has no socket: it stands between one and the frames.
/// It throws `unauthenticated` if the server can't be trusted, and `protocol` for other failures.
class Tls {
 public:
  /// A server's end, and a client's, which accepts only a certificate for that host.
  explicit Tls(const TlsContext& context);
  Tls(const TlsContext& context, const std::string& host);

  /// Whether a stream that begins so is one of TLS. No frame does.
  static bool begins_with(char first) { return first == '\x16'; }

  bool is_established() const;

  /// Gives the reader all that these bytes complete. They may lie in its room.
  void receive(std::string_view bytes, FrameReader& reader);

  /// As `FrameWriter`'s. What that holds waits until the other end has proved who it is.
  std::string_view unsent(FrameWriter& writer);
  void mark_sent(std::size_t count) { sent_ += count; }

 private:
  void require_more_bytes(int result) const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  bio_st* incoming_;
  bio_st* outgoing_;
  engine::Buffer encrypted_;
  std::size_t sent_ = 0;
};

}  // namespace tuplegrid::net
