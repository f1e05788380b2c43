#include "net/cluster/router/router.h"

#include <fmt/format.h>

namespace tuplegrid::net {
namespace {

bool opens_a_stream(Verb verb) { return verb == Verb::listen || verb == Verb::watch_members; }

bool is_about_a_stream(Verb verb) {
  return verb == Verb::credit || verb == Verb::catch_up || verb == Verb::close ||
         verb == Verb::unwatch_members;
}

}  // namespace

Router::Router(Wires& wires, std::vector<std::string> addresses, Duration session_timeout)
    : wires_(wires),
      timeout_(session_timeout),
      session_(wires.new_session_id()),
      last_number_(aside_number) {
  for (ShardId index = 0; index < addresses.size(); ++index) {
    // The first address has a head start, since `shut_down` goes to the member that answers.
    const NodeName name{std::string(default_group), 0, index};
    contacts_[name] = {.name = name,
                       .address = addresses[index],
                       .due = wires.now() + std::chrono::milliseconds(index > 0 ? 250 : 0)};
  }
  wake_by(wires.now());
}

std::unique_ptr<Errand> Router::make_errand(Errand::Order order, bool is_awaited) {
  const Verb verb = order.request.verb;
  if (order.request.route == nullptr) return make_member_errand(std::move(order));
  if (verb == Verb::operate) return make_key_errand(std::move(order), is_awaited);
  if (verb == Verb::listen) return make_listener_errand(std::move(order));
  return verb == Verb::commit ? make_commit_errand(std::move(order))
                              : make_handle_errand(std::move(order));
}

void Router::start(ShardId shard, Request request, ReplyHandler handler, bool is_awaited) {
  if ((is_closing_ || on_closed_) && request.verb != Verb::end_session)
    return handler ? handler(Reply::of(grid_closed())) : void();
  if (const auto stream = streams_.find(std::pair(request.handle, shard));
      stream != streams_.end() && is_about_a_stream(request.verb)) {
    const auto entry = errands_.find(stream->second);
    entry->second.errand->on_request(request);
    look_at(entry);
    return handler ? handler({}) : void();
  }
  request.number = ++last_number_;
  if (opens_a_stream(request.verb)) streams_[{request.handle, shard}] = request.number;
  const auto entry = errands_.emplace_hint(
      errands_.end(), request.number,
      Entry{make_errand({*this, shard, request, std::move(handler)}, is_awaited)});
  entry->second.errand->advance();
  look_at(entry);
}

std::uint64_t Router::alias(std::uint64_t number) {
  errands_.at(number).aliases.push_back(++last_number_);
  aliases_[last_number_] = number;
  return last_number_;
}

void Router::forget_alias(std::uint64_t alias) {
  if (const auto known = aliases_.extract(alias))
    std::erase(errands_.at(known.mapped()).aliases, alias);
}

bool Router::has_writes_before(std::uint64_t number) {
  const bool has_some =
      std::any_of(errands_.begin(), errands_.lower_bound(number),
                  [](const auto& item) { return item.second.errand->holds_commits_back(); });
  if (has_some) held_commits_.insert(number);
  return has_some;
}

void Router::look_at(Errands::iterator entry) {
  const Errand& errand = *entry->second.errand;
  if (!errand.is_done()) {
    engine::Time& since = entry->second.stalled_since;
    if (!errand.is_stalled()) since = {};
    if (errand.is_stalled() && since == engine::Time()) since = wires_.now();
    return;
  }
  for (const std::uint64_t number : entry->second.aliases) aliases_.erase(number);
  if (opens_a_stream(errand.request().verb))
    streams_.erase({errand.request().handle, errand.shard()});
  errands_.erase(entry);
}

template <class Visit>
void Router::for_each_errand(Visit visit) {
  for (auto next = errands_.begin(); next != errands_.end();) {
    const auto entry = next++;
    visit(entry->second);
    look_at(entry);
  }
}

void Router::advance_all() {
  for_each_errand([](Entry& entry) { entry.errand->advance(); });
  finish_closing();
}

void Router::advance_held_commits() {
  for (const std::uint64_t number : std::exchange(held_commits_, {})) {
    const auto entry = errands_.find(number);
    if (entry == errands_.end()) continue;
    entry->second.errand->advance();
    look_at(entry);
  }
}

void Router::on_reply(WireId wire, const Reply& reply) {
  const auto found = by_wire_.find(wire);
  if (found == by_wire_.end()) return;
  Contact& from = *found->second;
  // That overtakes what the node still has to say before it confirms the session's end.
  if (is_closing_ && reply.number == heartbeat_number && reply.error == ErrorCode::session_lost)
    return;
  from.silent_beats = 0;
  if (reply.error == ErrorCode::session_lost && !is_closing_) {
    // A request that a shard refuses so the first time has had no effect.
    if (const auto entry = errands_.find(reply.number);
        entry != errands_.end() && entry->second.errand->is_on_first_try())
      pass_to_errand(from, reply);
    return renew_session();
  }
  reply.number < aside_number ? on_own_reply(from, reply) : pass_to_errand(from, reply);
}

void Router::pass_to_errand(Contact& from, const Reply& reply) {
  const auto alias = aliases_.find(reply.number);
  const auto entry = errands_.find(alias != aliases_.end() ? alias->second : reply.number);
  if (entry == errands_.end()) return;
  Errand& errand = *entry->second.errand;
  const Verb verb = errand.request().verb;
  errand.on_reply(from, reply);
  look_at(entry);
  if (verb == Verb::operate) advance_held_commits();
  if (is_closing_) return finish_closing();
  constexpr std::size_t most_unsettled_bytes = std::size_t{1} << 20;
  if (verb != Verb::listen) unsettled_bytes_ += 256 + 2 * reply.body.size();
  if (unsettled_bytes_ > most_unsettled_bytes) beat(false);
}

void Router::lose(Contact& contact, std::string_view why) {
  using namespace std::chrono_literals;
  if (contact.state == Contact::State::down) return;
  if (!why.empty()) last_trouble_ = fmt::format("{}: {}", contact.address, why);
  if (contact.name == home_ && contact.state == Contact::State::up) ++home_losses_;
  const bool was_open = contact.state >= Contact::State::opening;
  contact.state = Contact::State::down;
  contact.pause = std::clamp<Duration>(2 * contact.pause, 2ms, 250ms);
  wake_by(contact.due = wires_.now() + contact.pause);
  by_wire_.erase(contact.wire);
  wires_.close(contact.wire);
  if (asking_ == contact.wire) asking_ = 0;
  if (was_open) for_each_errand([&](Entry& entry) { entry.errand->on_lost(contact); });
}

void Router::give_up_all(const Error& why) {
  if (!is_closing_) give_up([](const Entry&) { return true; }, why);
}

void Router::give_up_stalled() {
  const auto is_due = [this, now = wires_.now()](const Entry& entry) {
    return entry.stalled_since != engine::Time() && now - entry.stalled_since >= timeout_;
  };
  give_up(is_due, {ErrorCode::unavailable,
                   fmt::format("no member that leads the partition can be reached{}{}",
                               last_trouble_.empty() ? "" : "; the last trouble was with ",
                               last_trouble_)});
}

void Router::give_up(const std::function<bool(const Entry&)>& is_due, const Error& why) {
  bool must_end_session = false;
  for_each_errand([&](Entry& entry) {
    if (!is_due(entry)) return;
    must_end_session |= entry.errand->concerns_locks();
    entry.errand->fail(why);
  });
  if (must_end_session && !is_closing_) renew_session();
  advance_held_commits();
}

void Router::renew_session() {
  for_each_errand([](Entry& entry) {
    if (entry.errand->was_sent()) entry.errand->fail(session_lost());
  });
  for (Contact* contact : open_contacts())
    send(*contact, {.verb = Verb::end_session, .number = aside_number});
  for (auto& [name, contact] : contacts_) lose(contact, {});
  session_ = wires_.new_session_id();
  wires_.on_new_session();
}

void Router::close(std::function<void()> done) {
  on_closed_ = std::move(done);
  lingers_until_ = wires_.now() + patience();
  finish_closing();
}

void Router::finish_closing() {
  if (!on_closed_) return;
  if (!is_closing_) {
    // A new session is still connecting to some members.
    const auto is_unsent = [](const auto& item) {
      return item.second.errand->holds_commits_back() && item.second.errand->is_stalled();
    };
    if (wires_.now() < lingers_until_ && std::ranges::any_of(errands_, is_unsent))
      return wake_by(lingers_until_);
    is_closing_ = true;
    start(
        0, {.verb = Verb::end_session}, [this](const Reply&) { has_ended_session_ = true; }, true);
  }
  // Each node has answered all that it had by the time that it confirms the end.
  if (!has_ended_session_) return;
  for_each_errand([](Entry& entry) { entry.errand->fail(grid_closed()); });
  for (auto& [name, contact] : contacts_) lose(contact, {});
  contacts_.clear();
  std::exchange(on_closed_, nullptr)();
}

}  // namespace tuplegrid::net
