#include "net/member/server/users.h"

#include <fmt/format.h>

#include "net/client/client.h"

namespace tuplegrid::net {

Users::Users(SecurityFolder folder, Log log)
    : folder_(std::move(folder)),
      log_(std::move(log)),
      tls_(server_context(folder_)),
      of_members_(member_credentials(folder_)) {
  known_[of_members_.user] = {hash_of(of_members_.secret), nullptr};
  adopt(read_accounts(folder_));
}

LoginPointer Users::log_in(std::string_view name, std::string_view secret) const {
  const std::string hash = hash_of(secret);
  const std::lock_guard lock(mutex_);
  const auto found = known_.find(name);
  if (found != known_.end() && is_same_hash(found->second.secret_hash, hash))
    return found->second.login;
  throw Error(ErrorCode::unauthenticated, "the user's name or secret is wrong");
}

bool Users::adopt(const Accounts& accounts) {
  const std::lock_guard lock(mutex_);
  const std::size_t revoked = std::erase_if(known_, [&](const auto& item) {
    const auto& [secret_hash, login] = item.second;
    if (!login) return false;
    const auto now = accounts.find(item.first);
    return login->is_revoked =
               now == accounts.end() || now->second != Account{login->user, secret_hash};
  });
  for (const auto& [name, account] : accounts) {
    if (!known_.contains(name))
      known_[name] = {account.secret_hash, std::make_shared<Login>(account.user)};
  }
  return revoked > 0;
}

void Users::follow(std::function<void()> on_revoked) {
  on_revoked_ = std::move(on_revoked);
  loop_.post([this] { look_again(); });
}

void Users::look_again() {
  loop_.set_alarm(system_time() + std::chrono::milliseconds(500), [this] { look_again(); });
  try {
    if (adopt(read_accounts(folder_))) on_revoked_();
    has_trouble_ = false;
  } catch (const Error& error) {
    if (!std::exchange(has_trouble_, true))
      write_log(log_, fmt::format("the users stay as they were: {}", error.what()));
  }
}

}  // namespace tuplegrid::net
