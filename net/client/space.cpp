#include "tuplegrid/space.h"

#include <thread>

#include "engine/value/per_thread.h"
#include "net/client/browser_client.h"
#include "net/client/listener_client.h"
#include "net/client/members.h"
#include "net/client/operations.h"
#include "net/client/query_client.h"

namespace tuplegrid {

using browser::BrowserKind;
using net::Intent;
using net::OperationCode;
using net::Verb;

namespace {

std::optional<Version> if_written(const Result& result) {
  return result.version != 0 ? std::optional(result.version) : std::nullopt;
}

std::vector<net::Call> ask_each_shard(net::SpaceClient& space, Verb verb, const Filter& filter) {
  return space.open_on_each(verb, net::Selection{filter}.encode().view());
}

std::uint64_t total(std::span<const net::Call> calls) {
  std::uint64_t sum = 0;
  for (const net::Call& call : calls) sum += call.answer.count;
  return sum;
}

}  // namespace

Space::Space(std::shared_ptr<net::SpaceClient> client) : client_(std::move(client)) {}

const std::string& Space::name() const { return client_->schema()->name(); }

Definition Space::definition() const {
  client_->refresh();
  return client_->schema()->definition();
}

Version Space::put(TupleView tuple, const PutOptions& options) const {
  return run_one(client_, Intent::to_put(OperationCode::put, tuple, options)).version;
}

std::int64_t Space::add(TupleView tuple, const PutOptions& options) const {
  if (!client_->schema()->is_bag()) {
    throw Error(ErrorCode::invalid_argument, name() + " is not a bag: use put, not add");
  }
  return run_one(client_, Intent::to_put(OperationCode::put, tuple, options)).id;
}

std::optional<Version> Space::put_if_absent(TupleView tuple, const PutOptions& options) const {
  return if_written(run_one(client_, Intent::to_put(OperationCode::put_if_absent, tuple, options)));
}

std::optional<Version> Space::compare_and_put(Version expected, TupleView tuple,
                                              const PutOptions& options) const {
  return if_written(
      run_one(client_, Intent::to_put(OperationCode::put_if_version, tuple, options, expected)));
}

std::optional<Version> Space::compare_and_put(TupleView expected, TupleView tuple,
                                              const PutOptions& options) const {
  return if_written(run_one(client_, Intent::to_swap(expected, tuple, options)));
}

std::optional<Entry> Space::update(KeyView key, const Update& update) const {
  return run_one(client_, Intent::to_update(key, update)).entry;
}

std::optional<Entry> Space::get(KeyView key, Duration timeout) const {
  return run_one(client_, Intent::waiting(OperationCode::get, key, timeout)).entry;
}

std::optional<Entry> Space::take(KeyView key, Duration timeout) const {
  return run_one(client_, Intent::waiting(OperationCode::take, key, timeout)).entry;
}

std::optional<Entry> Space::compare_and_take(KeyView key, Version expected) const {
  return run_one(client_, Intent::on_key(OperationCode::take_if_version, key, expected)).entry;
}

std::optional<Entry> Space::compare_and_take(TupleView expected) const {
  return run_one(client_, Intent::to_take_if_equal(expected)).entry;
}

std::optional<Lock> Space::lock(KeyView key, LockOptions options) const {
  return run_one(client_, Intent::to_lock(key, options)).lock;
}

Batch Space::batch() const { return Batch(client_); }

void Space::check(TupleView tuple) const {
  auto& scratch = engine::per_thread<engine::Buffer, Space>();
  scratch.clear();
  net::Draft(*client_, Intent::to_put(OperationCode::put, tuple, {})).append_to(scratch);
}

Cursor Space::query(const Filter& filter, const QueryOptions& options) const {
  return Cursor(std::make_unique<net::QueryClient>(client_, filter, options));
}

std::uint64_t Space::count(const Filter& filter) const {
  return total(ask_each_shard(*client_, Verb::count, filter));
}

std::uint64_t Space::clear(const Filter& filter) const {
  std::uint64_t before_moves = 0;
  const auto calls =
      client_->open_on_each(Verb::clear, net::Selection{filter}.encode().view(), Distribution::all,
                            [&](auto given_up) { before_moves += total(given_up); });
  return before_moves + total(calls);
}

std::string Space::explain(const Filter& filter) const {
  const std::vector<net::Call> plans = ask_each_shard(*client_, Verb::explain, filter);
  std::string text;
  for (const net::Call& plan : plans) {
    if (plans.size() > 1) text.append("shard ").append(std::to_string(plan.shard)).append(":\n");
    text += plan.answer.body.view();
  }
  return text;
}

std::optional<Entry> Space::get_any(const Filter& filter, Duration timeout) const {
  // The browser comes first, so that a put between the query and the wait isn't missed.
  std::optional<Browser> later;
  if (timeout > no_wait) later = get_browser(filter, {.scope = TimeScope::new_entries});
  std::optional<Entry> entry = query(filter, {.limit = 1}).next();
  return entry || !later ? entry : later->next(timeout);
}

std::optional<Entry> Space::take_any(const Filter& filter, Duration timeout) const {
  return take_browser(filter).next(timeout);
}

Browser Space::get_browser(const Filter& filter, const BrowserOptions& options) const {
  return Browser(std::make_unique<net::BrowserClient>(client_, BrowserKind::get, filter, options));
}

Browser Space::take_browser(const Filter& filter, const BrowserOptions& options) const {
  return Browser(std::make_unique<net::BrowserClient>(client_, BrowserKind::take, filter, options));
}

LockBrowser Space::lock_browser(const Filter& filter, const BrowserOptions& options) const {
  return LockBrowser(
      std::make_unique<net::BrowserClient>(client_, BrowserKind::lock, filter, options));
}

Listener Space::listen(const Filter& filter, std::function<void(const Event&)> callback,
                       const ListenOptions& options) const {
  if (!callback) throw Error(ErrorCode::invalid_argument, "a listener needs a callback");
  auto listener =
      std::make_shared<net::ListenerClient>(client_, filter, std::move(callback), options);
  listener->start();
  return Listener(std::move(listener));
}

EventBrowser Space::event_browser(const Filter& filter, const ListenOptions& options) const {
  return {std::make_shared<net::EventStream>(client_, filter, options), options.timeout};
}

void Space::seed() const { client_->link().seed(client_->schema()->definition().options.group); }

bool Space::wait_for_seeders(std::size_t count, Duration timeout) const {
  const std::string& name = client_->schema()->definition().options.group;
  const engine::Time deadline = engine::after(client_->link().now(), std::max(timeout, no_wait));
  const auto is_even = [&](const GroupStatus& group) {
    const bool holds_it = group.name == name || !client_->route()->is_of_cluster();
    return holds_it && group.seeders >= count && group.in_transfer + group.unavailable == 0;
  };
  while (std::ranges::none_of(net::status_of(client_->client()).groups, is_even)) {
    const Duration left = deadline - client_->link().now();
    if (left <= no_wait) return false;
    std::this_thread::sleep_for(std::min<Duration>(left, std::chrono::milliseconds(10)));
  }
  return true;
}

}  // namespace tuplegrid
