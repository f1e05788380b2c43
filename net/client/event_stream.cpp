#include "net/client/event_stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "browser/event_record.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t widest_window_bytes = std::size_t{1} << 20;
constexpr unsigned most_resets = 3;

/// Makes an Event where it is to lie, since moving one copies its rows.
struct NextEvent {
  engine::Reader& page;
  const SchemaPointer& schema;

  operator Event() const {
    const auto record = browser::EventRecord::read(page);
    return {record.kind, record.entry.to_entry(schema),
            record.old ? std::optional<Tuple>(std::in_place, schema, record.old.bytes())
                       : std::nullopt};
  }
};

}  // namespace

EventStream::EventStream(std::shared_ptr<SpaceClient> space, const Filter& filter,
                         const ListenOptions& options)
    : space_(std::move(space)),
      selection_{.filter = filter, .scope = options.scope, .conflate = options.conflate},
      distribution_(options.distribution),
      buffer_bytes_(options.buffer_bytes),
      inbox_(std::make_shared<EventInbox>()) {
  Answer refusal;
  do {
    open(true);
    refusal.error = inbox_->await_opening(space_->link());
  } while (refusal.error && refusal.error->code() == ErrorCode::moved);
  if (refusal.error) {
    close();
    space_->absorb(refusal);
    throw Error(*refusal.error);
  }
}

EventStream::~EventStream() { close(); }

void EventStream::open(bool is_awaited) {
  const std::lock_guard lock(handle_mutex_);
  if (ended_) return;
  const RoutePointer route = space_->route(distribution_);
  const std::size_t shard_count = route->size();
  selection_.limit = buffer_bytes_ / shard_count;
  // Only what is still at the shard can collapse, so with `conflate` one page travels at a time.
  window_bytes_ =
      selection_.conflate ? 1 : std::clamp<std::size_t>(selection_.limit, 1, widest_window_bytes);
  const engine::Buffer body = selection_.encode();
  const unsigned generation = inbox_->restart(shard_count);
  if (route_ != nullptr) space_->close_handle(handle_, route_);
  handle_ = client().new_handle();
  route_ = route;
  unsynced_shards_ = shard_count;
  stale_shards_ = 0;
  is_stale_ = false;
  page_ = {};
  consumed_bytes_.assign(shard_count, 0);
  Request opening = request(Verb::listen);
  opening.count = window_bytes_;
  opening.body = body.view();
  // Nobody waits for a second opening, so it may take as long as the server is away.
  if (!is_awaited) opening.timeout = forever;
  for (ShardId shard = 0; shard < shard_count; ++shard) {
    space_->link().start(shard, opening, [inbox = inbox_, generation, shard](const Reply& reply) {
      inbox->receive(generation, shard, reply);
    });
  }
}

void EventStream::close() {
  const std::lock_guard lock(handle_mutex_);
  if (ended_.exchange(true)) return;
  inbox_->close();
  space_->close_handle(handle_, route_);
}

std::optional<Event> EventStream::poll() {
  if (failure_) throw Error(*failure_);
  try {
    if (!ended_ && client().is_closed()) throw grid_closed();
    while (!ended_ && unread_.empty()) {
      if (std::optional<Event> event = finish_page()) return event;
      std::optional<EventInbox::Page> page = inbox_->take(unsynced_shards_ > 0);
      if (!page) return std::nullopt;
      if (page->mark == PageMark::overflow) return reset(page->is_blameless);
      if (page->mark == PageMark::stale) {
        if (!is_stale_) return go_stale();
        continue;
      }
      page_ = std::move(*page);
      space_->absorb(page_.answer);
      if (page_.answer.error) throw Error(*page_.answer.error);
      unread_ = engine::Reader(page_.answer.body.view());
    }
    if (ended_) return std::nullopt;
    std::optional<Event> event(std::in_place, NextEvent{unread_, space_->schema()});
    return event;
  } catch (const Error& error) {
    fail(error);
  }
}

void EventStream::read_page(std::vector<Event>& events, std::size_t limit) {
  try {
    while (events.size() < limit && !unread_.empty() && !ended_)
      events.emplace_back(NextEvent{unread_, space_->schema()});
  } catch (const Error& error) {
    fail(error);
  }
}

void EventStream::fail(const Error& error) {
  failure_ = error;
  close();
  throw Error(error);
}

Request EventStream::request(Verb verb) const { return space_->request(verb, handle_, route_); }

std::optional<Event> EventStream::finish_page() {
  give_credit();
  const PageMark mark = std::exchange(page_.mark, PageMark::none);
  const bool all_have_it = (mark == PageMark::synced && --unsynced_shards_ == 0) ||
                           (mark == PageMark::caught_up && --stale_shards_ == 0);
  if (!all_have_it) return std::nullopt;
  resets_ = 0;
  if (selection_.scope == TimeScope::snapshot) close();
  is_stale_ = false;
  // Pages that had come already have been read, and the connection may still be lost.
  inbox_->repeat_stale();
  return Event{EventKind::synced};
}

Event EventStream::go_stale() {
  is_stale_ = true;
  if (unsynced_shards_ == 0) stale_shards_ = consumed_bytes_.size();
  for (ShardId shard = 0; shard < stale_shards_; ++shard) {
    space_->link().start(shard, request(Verb::catch_up), nullptr);
  }
  return {EventKind::stale};
}

void EventStream::give_credit() {
  std::size_t& consumed = consumed_bytes_[page_.shard];
  consumed += std::exchange(page_.answer.body, {}).size();
  if (consumed <= window_bytes_ / 4) return;
  Request credit = request(Verb::credit);
  credit.count = std::exchange(consumed, 0);
  space_->link().start(page_.shard, credit, nullptr);
}

Event EventStream::reset(bool is_blameless) {
  if (!is_blameless && ++resets_ > most_resets) {
    throw Error(ErrorCode::too_slow,
                fmt::format("a listener on {} fell behind by more than its buffer, and after {} "
                            "resets never caught up",
                            space_name(), most_resets));
  }
  open(false);
  return {EventKind::reset};
}

std::optional<Event> EventStream::next(Duration timeout) {
  std::optional<Event> event = poll();
  if (event || timeout <= no_wait) return event;
  const engine::Time deadline = engine::after(space_->link().now(), timeout);
  while (!event && !ended_ && inbox_->await_news(space_->link(), deadline - space_->link().now()))
    event = poll();
  return event;
}

}  // namespace tuplegrid::net
