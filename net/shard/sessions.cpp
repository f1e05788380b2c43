#include "net/shard/sessions.h"

namespace tuplegrid::net {
namespace {

// A session's silence is counted in these parts of its timeout rather than by the clock, so that
// a pause of this process doesn't end every session.
constexpr unsigned silence_checks = 8;

void end_each(Handles& handles, const Error& why) {
  while (!handles.empty()) handles.rbegin()->second->end(Reply::of(why));
}

}  // namespace

void Sessions::open(engine::SessionId id, std::uint32_t generation, Duration timeout) {
  if (generation == 0 && !sessions_.contains(id)) {
    sessions_[id] = std::make_unique<Session>([this, id] { check_silence(id); });
  }
  Session& session = hear(id);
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
  end_each(hear(id).handles, why);
  sessions_.erase(id);
  on_end_(id, why);
}

void Sessions::end_handles(const Error& why) {
  for (const auto& [id, session] : sessions_) end_each(session->handles, why);
}

std::vector<Handle*> Sessions::handles_on(const ServedSpace& space) const {
  std::vector<Handle*> found;
  for (const auto& [id, session] : sessions_) {
    for (const auto& [handle_id, handle] : session->handles) {
      if (&handle->space() == &space) found.push_back(handle.get());
    }
  }
  return found;
}

}  // namespace tuplegrid::net
