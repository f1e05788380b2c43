#pragma once

#include <atomic>
#include <memory>

#include "tuplegrid/error.h"
#include "tuplegrid/security.h"

namespace tuplegrid::net {

/// A user's rights, for as long as they and the user's secret stay as they are.
struct Login : std::enable_shared_from_this<Login> {
  explicit Login(User who) : user(std::move(who)) {}

  User user;
  std::atomic<bool> is_revoked = false;
};

/// Null for whoever has every right: a member, the process itself, or anyone where there are no
/// users.
using LoginPointer = std::shared_ptr<const Login>;

inline Error login_revoked() {
  return {ErrorCode::unauthenticated, "the user's secret or rights have changed since the login"};
}

}  // namespace tuplegrid::net
