#include "net/client/event_stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "browser/event_record.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t widest_window_bytes = std::size_t{1} << 20;
constexpr unsigned most_resets = 3;

}  // namespace

EventStream::EventStream(std::shared_ptr<SpaceClient> space, const Filter& filter,
                         const ListenOptions& options)
    : space_(std::move(space)),
      ends_when_synced_(options.scope == TimeScope::snapshot),
      inbox_(std::make_shared<EventInbox>(client().shard_count())) {
  const std::size_t share = options.buffer_bytes / client().shard_count();
  // Only what is still at the shard can collapse, so with `conflate` one page travels at a time.
  window_bytes_ = options.conflate ? 1 : std::clamp<std::size_t>(share, 1, widest_window_bytes);
  selection_ =
      Selection{
          .filter = filter, .scope = options.scope, .conflate = options.conflate, .limit = share}
          .encode();
  open();
  if (Answer refusal{inbox_->await_opening(), 0, {}, {}}; refusal.error) {
    close();
    space_->absorb(refusal);
    throw Error(*refusal.error);
  }
}

EventStream::~EventStream() { close(); }

void EventStream::open() {
  const std::lock_guard lock(handle_mutex_);
  if (ended_) return;
  const unsigned generation = inbox_->restart();
  if (handle_ != 0) space_->close_handle(handle_);
  handle_ = client().new_handle();
  unsynced_shards_ = client().shard_count();
  consumed_bytes_.assign(unsynced_shards_, 0);
  Request request = space_->request(Verb::listen, handle_);
  request.count = window_bytes_;
  request.body = selection_.view();
  for (ShardId shard = 0; shard < unsynced_shards_; ++shard) {
    space_->link().start(shard, request, [inbox = inbox_, generation, shard](const Reply& reply) {
      inbox->receive(generation, shard, reply);
    });
  }
}

void EventStream::close() {
  const std::lock_guard lock(handle_mutex_);
  if (ended_.exchange(true)) return;
  inbox_->close();
  space_->close_handle(handle_);
}

std::optional<Event> EventStream::poll() {
  if (failure_) throw Error(*failure_);
  try {
    if (!ended_ && client().is_closed()) throw grid_closed();
    while (!ended_ && unread_.empty()) {
      give_credit();
      if (std::exchange(page_.mark, PageMark::none) == PageMark::synced &&
          --unsynced_shards_ == 0) {
        resets_ = 0;
        if (ends_when_synced_) close();
        return Event{EventKind::synced};
      }
      std::optional<EventInbox::Page> page = inbox_->take(unsynced_shards_ > 0);
      if (!page) return std::nullopt;
      if (page->mark == PageMark::overflow) return reset();
      page_ = std::move(*page);
      space_->absorb(page_.answer);
      if (page_.answer.error) throw Error(*page_.answer.error);
      unread_ = engine::Reader(page_.answer.body.view());
    }
    if (ended_) return std::nullopt;
    const auto record = browser::EventRecord::read(unread_);
    const SchemaPointer& schema = space_->schema();
    std::optional<Event> event(Event{record.kind, record.entry.to_entry(schema)});
    if (record.old) event->old.emplace(schema, record.old.bytes());
    return event;
  } catch (const Error& error) {
    failure_ = error;
    close();
    throw;
  }
}

void EventStream::give_credit() {
  std::size_t& consumed = consumed_bytes_[page_.shard];
  consumed += std::exchange(page_.answer.body, {}).size();
  if (consumed <= window_bytes_ / 4) return;
  Request request = space_->request(Verb::credit, handle_);
  request.count = std::exchange(consumed, 0);
  space_->link().start(page_.shard, request, nullptr);
}

Event EventStream::reset() {
  if (++resets_ > most_resets) {
    throw Error(ErrorCode::too_slow,
                fmt::format("a listener on {} fell behind by more than its buffer, and after {} "
                            "resets never caught up",
                            space_name(), most_resets));
  }
  open();
  return {EventKind::reset};
}

std::optional<Event> EventStream::next(Duration timeout) {
  std::optional<Event> event = poll();
  if (event || timeout <= no_wait) return event;
  const engine::Time deadline = engine::after(space_->link().now(), timeout);
  while (!event && !ended_ && inbox_->await_news(deadline - space_->link().now())) event = poll();
  return event;
}

}  // namespace tuplegrid::net
