#pragma once

#include <absl/functional/function_ref.h>

#include "net/protocol/login.h"
#include "net/protocol/message.h"

namespace tuplegrid::net {

/// The one place that says what a request needs, whichever way it came. Throws `denied` or
/// `unauthenticated`. `find` gives a space's schema, or null if there is no such space.
void require_rights(const Login& login, const Request& request,
                    absl::FunctionRef<const engine::Schema*(engine::SpaceId)> find);

/// Whether a list of spaces may show this one.
inline bool may_see(const Login* login, std::string_view space) {
  return login == nullptr || login->user.may(Right::read, space);
}

}  // namespace tuplegrid::net
