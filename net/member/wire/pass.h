#pragma once

#include <optional>
#include <string>

#include "net/member/wire/event_loop.h"
#include "net/protocol/bodies.h"
#include "net/security/secrets.h"
#include "net/security/tls.h"

namespace tuplegrid::net {

/// How a client, or a member, gets into a server. Without credentials it speaks no TLS.
class Pass {
 public:
  Pass() = default;
  explicit Pass(const std::optional<Credentials>& credentials) {
    if (!credentials) return;
    tls_ = client_context(credentials->authority);
    user_ = credentials->user;
    secret_ = credentials->secret;
  }

  const TlsContext& tls() const { return tls_; }

  /// What a new session's connections say.
  Hello new_session() const {
    if (!tls_) return {random_id()};
    std::string key = new_secret();
    return {.session = session_of(key), .session_key = std::move(key)};
  }

  engine::Buffer sign(Hello hello) const {
    hello.user = user_;
    hello.secret = secret_;
    return hello.encode();
  }

 private:
  TlsContext tls_;
  std::string user_;
  std::string secret_;
};

}  // namespace tuplegrid::net
