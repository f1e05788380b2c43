#include "net/http/sessions.h"

#include <algorithm>

namespace tuplegrid::http {

std::shared_ptr<Session> Sessions::of(const Credentials& credentials) {
  const User user = server_.authenticate(credentials);
  std::unique_lock guard(mutex_);
  if (auto session = find_current(user.name)) return session;
  guard.unlock();
  const std::shared_ptr<Session> fresh(
      new Session{server_.grid({.credentials = credentials}), credentials, user});
  guard.lock();
  // Another request of that user may have been quicker.
  std::shared_ptr<Session> session = find_current(user.name);
  if (!session) session = by_user_[user.name] = fresh;
  guard.unlock();
  return session;
}

void Sessions::tend(Workers& workers) {
  const std::lock_guard guard(mutex_);
  for (auto next = by_user_.begin(); next != by_user_.end();) find_current((next++)->first);
  if (revoked_.empty()) return;
  workers.try_post([this] {
    std::vector<std::shared_ptr<Session>> unused;
    const std::lock_guard own_guard(mutex_);
    for (std::shared_ptr<Session>& session : revoked_) {
      if (session.use_count() == 1) unused.push_back(std::move(session));
    }
    std::erase(revoked_, nullptr);
  });
}

void Sessions::close() {
  std::unique_lock guard(mutex_);
  std::vector<std::shared_ptr<Session>> all = revoked_;
  for (const auto& [_, session] : by_user_) all.push_back(session);
  guard.unlock();
  all.push_back(unrestricted_);
  for (const auto& session : all) session->grid.close();
}

std::shared_ptr<Session> Sessions::find_current(const std::string& user) {
  const auto found = by_user_.find(user);
  if (found == by_user_.end()) return nullptr;
  if (is_current(*found->second)) return found->second;
  found->second->is_revoked = true;
  revoked_.push_back(std::move(found->second));
  by_user_.erase(found);
  return nullptr;
}

bool Sessions::is_current(const Session& session) const {
  try {
    return !session.is_revoked && server_.authenticate(session.credentials) == session.user;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tuplegrid::http
