#include "net/shard/sessions.h"

namespace tuplegrid::net {
namespace {

// A session's silence is counted in these parts of its timeout rather than by the clock, so that
// a pause of this process doesn't end every session.
constexpr unsigned silence_checks = 8;

}  // namespace

void Sessions::expect(engine::SessionId id, Duration timeout) {
  std::unique_ptr<Session>& session = sessions_[id];
  if (session) return;
  session = std::make_unique<Session>([this, id] { check_silence(id); });
  session->timeout = timeout;
  if (timeout != forever) scheduler_.after(session->silence_check, timeout / silence_checks);
}

void Sessions::open(engine::SessionId id, std::uint32_t generation, Duration timeout,
                    const Login* login) {
  if (login != nullptr && login->is_revoked) throw login_revoked();
  if (generation == 0) expect(id, timeout);
  Session& session = hear(id);
  // Under another login, what it has open would outlast the end of the first.
  if (session.login && session.login.get() != login) throw session_lost();
  if (login != nullptr) session.login = login->shared_from_this();
  if (!std::exchange(session.was_opened, true)) roster_.add({.id = id, .is_client = true});
  session.receipts.begin_generation(generation);
  session.timeout = timeout;
  if (timeout != forever) scheduler_.after(session.silence_check, timeout / silence_checks);
}

void Sessions::check_silence(engine::SessionId id) {
  Session& session = *sessions_.at(id);
  if (++session.silent_checks > silence_checks) return end(id, session_lost());
  scheduler_.after(session.silence_check, session.timeout / silence_checks);
}

void Sessions::end(engine::SessionId id, const Error& why) {
  end_handles(id, why);
  roster_.remove(id);
  sessions_.erase(id);
  on_end_(id, why);
}

void Sessions::end_revoked() {
  for (const engine::SessionId id : ids()) {
    const Session* const session = find(id);
    if (session != nullptr && session->login && session->login->is_revoked)
      end(id, login_revoked());
  }
}

void Sessions::end_handles(engine::SessionId id, const Error& why) {
  Handles& handles = sessions_.at(id)->handles;
  while (!handles.empty()) handles.rbegin()->second->end(Reply::of(why));
  roster_.end_watches(id, why);
}

void Sessions::end_handles(const Error& why) {
  for (const auto& [id, session] : sessions_) end_handles(id, why);
}

std::vector<engine::SessionId> Sessions::ids() const {
  std::vector<engine::SessionId> found;
  found.reserve(sessions_.size());
  for (const auto& [id, session] : sessions_) found.push_back(id);
  std::ranges::sort(found);
  return found;
}

std::vector<Handle*> Sessions::handles() const {
  std::vector<Handle*> found;
  for (const engine::SessionId id : ids()) {
    for (const auto& [handle_id, handle] : find(id)->handles) found.push_back(handle.get());
  }
  return found;
}

std::vector<Handle*> Sessions::handles_on(const ServedSpace& space) const {
  std::vector<Handle*> found = handles();
  std::erase_if(found, [&](const Handle* handle) { return &handle->space() != &space; });
  return found;
}

}  // namespace tuplegrid::net
