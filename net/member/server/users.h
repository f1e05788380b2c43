#pragma once

#include <mutex>

#include "net/member/wire/pass.h"
#include "net/protocol/login.h"
#include "net/security/accounts.h"
#include "tuplegrid/grid.h"

namespace tuplegrid::net {

/// Who may come into a server: those of its security folder. Thread-safe.
class Users {
 public:
  /// Throws `invalid_argument`.
  Users(SecurityFolder folder, Log log);

  const TlsContext& tls() const { return tls_; }
  const Credentials& of_members() const { return of_members_; }

  /// Null for a member, which has no name. Throws `unauthenticated`.
  LoginPointer log_in(std::string_view name, std::string_view secret) const;

  /// Follows the folder until `stop`. `on_revoked` is called on a thread of its own.
  void follow(std::function<void()> on_revoked);
  void stop() { loop_.stop(); }

 private:
  struct Known {
    std::string secret_hash;
    std::shared_ptr<Login> login;
  };

  /// Tells whether it has revoked a login.
  bool adopt(const Accounts& accounts);
  void look_again();

  SecurityFolder folder_;
  Log log_;
  TlsContext tls_;
  Credentials of_members_;
  mutable std::mutex mutex_;
  std::map<std::string, Known, std::less<>> known_;
  std::function<void()> on_revoked_;
  bool has_trouble_ = false;
  EventLoop loop_{no_wait};
};

}  // namespace tuplegrid::net
