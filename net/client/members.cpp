#include "net/client/members.h"

#include <fmt/format.h>

#include "net/protocol/bodies.h"

namespace tuplegrid {
namespace net {
namespace {

/// As the first reply to an opening, these would come again. Later they may be a change of rights.
bool is_refusal(ErrorCode code) {
  return code == ErrorCode::too_large || code == ErrorCode::unauthenticated ||
         code == ErrorCode::denied;
}

}  // namespace

GridStatus status_of(Client& client) {
  return decode_status(client.call(0, {.verb = Verb::status}).body.view());
}

std::future<void> MemberWatch::open() {
  const std::lock_guard lock(mutex_);
  listed_.clear();
  handle_ = client_->new_handle();
  auto opened = std::make_shared<std::promise<void>>();
  std::future<void> opening = opened->get_future();
  // Replies come under a lock, where the watch must never come to its end.
  client_->link().start(0, {.verb = Verb::watch_members, .handle = handle_, .timeout = forever},
                        [&thread = client_->callbacks(), weak = weak_from_this(),
                         opened = std::move(opened)](const Reply& reply) mutable {
                          const bool is_refused = opened && is_refusal(reply.error);
                          if (const auto first = std::exchange(opened, nullptr)) {
                            is_refused
                                ? first->set_exception(std::make_exception_ptr(reply.to_error()))
                                : first->set_value();
                          }
                          const auto answer = std::make_shared<Answer>();
                          answer->add(reply);
                          thread.post([weak, answer, is_last = reply.last, is_refused] {
                            if (const auto self = weak.lock())
                              self->receive(*answer, is_last, is_refused);
                          });
                        });
  return opening;
}

void MemberWatch::close() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_closed_, true))
    client_->link().start(0, {.verb = Verb::unwatch_members, .handle = handle_}, nullptr);
}

void MemberWatch::receive(const Answer& answer, bool is_last, bool is_refused) {
  const std::lock_guard lock(mutex_);
  try {
    for (engine::Reader reader(answer.body.view()); !reader.empty();)
      take({reader.get<MemberEventKind>(), read_member(reader)});
    if (is_refused && answer.error) throw Error(*answer.error);
  } catch (const std::exception& error) {
    write_log(client_->options().log, fmt::format("a member listener has ended: {}", error.what()));
    close();
  }
  const bool is_for_good = answer.error && answer.error->code() == ErrorCode::closed;
  if (is_last && !is_closed_ && !is_for_good && !client_->is_closed()) open();
}

void MemberWatch::take(MemberEvent event) {
  using enum MemberEventKind;
  if (event.kind == present) return void(listed_[event.member.id] = std::move(event.member));
  if (event.kind != synced) {
    const bool is_news = event.kind == join ? known_.emplace(event.member.id, event.member).second
                                            : known_.erase(event.member.id) > 0;
    return is_news ? tell(event) : void();
  }
  const auto before = std::exchange(known_, listed_);
  for (const auto& [id, member] : before) {
    if (!listed_.contains(id)) tell({leave, member});
  }
  for (const auto& [id, member] : listed_) {
    if (!before.contains(id)) tell({was_synced_ ? join : present, member});
  }
  if (!std::exchange(was_synced_, true)) tell(event);
}

void MemberWatch::tell(const MemberEvent& event) {
  if (!is_closed_) callback_(event);
}

}  // namespace net

using net::Verb;

GridStatus Grid::status() const { return net::status_of(*client_); }

MemberListener Grid::listen_to_members(std::function<void(const MemberEvent&)> callback) const {
  if (!callback) throw Error(ErrorCode::invalid_argument, "a listener needs a callback");
  auto watch = std::make_shared<net::MemberWatch>(client_, std::move(callback));
  // Whoever joins after this call comes as a join, unless the grid is out of reach meanwhile.
  std::future<void> opening = watch->open();
  MemberListener listener(std::move(watch));
  if (opening.wait_for(client_->options().session_timeout) == std::future_status::ready)
    opening.get();
  return listener;
}

void Grid::set_backups(std::string_view group, unsigned backups) const {
  client_->call(0, {.verb = Verb::set_backups, .count = backups, .body = group});
}

std::size_t Grid::accept_loss(std::string_view group) const {
  return client_->call(0, {.verb = Verb::accept_loss, .body = group}).count;
}

MemberListener::MemberListener(std::shared_ptr<net::MemberWatch> watch)
    : watch_(std::move(watch)) {}

MemberListener& MemberListener::operator=(MemberListener&& other) noexcept {
  const MemberListener former(std::exchange(watch_, std::move(other.watch_)));
  return *this;
}

MemberListener::~MemberListener() { close(); }

void MemberListener::close() {
  if (watch_) watch_->close();
}

}  // namespace tuplegrid
