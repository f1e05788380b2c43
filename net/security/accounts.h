#pragma once

// What a security folder stores besides its certificates.

#include <map>
#include <string>

#include "tuplegrid/security.h"

namespace tuplegrid::net {

struct Account {
  User user;
  std::string secret_hash;

  bool operator==(const Account&) const = default;
};
using Accounts = std::map<std::string, Account, std::less<>>;

/// These throw `invalid_argument` or `disk_failed`.
Accounts read_accounts(const SecurityFolder& folder);

/// What members say to each other. They have no user's name.
Credentials member_credentials(const SecurityFolder& folder);

}  // namespace tuplegrid::net
