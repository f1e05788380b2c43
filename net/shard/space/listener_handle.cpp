#include "net/shard/space/listener_handle.h"

#include <algorithm>

namespace tuplegrid::net {
namespace {

constexpr std::int64_t max_credit = std::int64_t{16} << 20;

}  // namespace

void ListenerBudget::charge(ListenerHandle& listener, std::size_t bytes) {
  used_bytes_ += bytes - std::exchange(listener.charged_bytes_, bytes);
  bytes > 0 ? behind_.push_back(listener) : listener.unlink();
  if (used_bytes_ > limit_bytes_) scheduler_.soon(shedding_);
}

void ListenerBudget::shed() {
  if (used_bytes_ <= limit_bytes_) return;
  // All that are nearly as full as the fullest go at once, or many equals would cost a pass each.
  std::size_t fullest = 0;
  behind_.for_each([&](auto& listener) { fullest = std::max(fullest, listener.charged_bytes_); });
  behind_.for_each([&](ListenerHandle& listener) {
    if (listener.charged_bytes_ >= fullest - fullest / 4) listener.overflow();
  });
}

ListenerHandle::ListenerHandle(const Place& place, const Selection& selection,
                               ListenerBudget& budget)
    : Handle(place),
      budget_(budget),
      limit_bytes_(selection.limit),
      ends_when_synced_(selection.scope == TimeScope::snapshot),
      feed_(space().followers(), space().data().compile(selection.filter),
            {partitions(), selection.bookmarks}, selection.scope, selection.conflate,
            [this] { on_news(); }) {}

ListenerHandle::~ListenerHandle() { budget_.charge(*this, 0); }

void ListenerHandle::on_request(Caller& caller, const Request& request) {
  if (request.verb == Verb::listen) {
    owe(caller);
    // The client waits to hear that it is listening, and a first page can be long in coming.
    if (feed_.needs_steps()) reply({.last = false});
  } else if (request.verb == Verb::credit || request.verb == Verb::catch_up) {
    if (request.verb == Verb::catch_up) behind_bytes_ = feed_.pending_bytes();
    space().reply(caller, {});
  } else {
    refuse_verb();
  }
  const auto granted =
      static_cast<std::int64_t>(std::min<std::uint64_t>(request.count, max_credit));
  credit_ = std::min(credit_ + granted, max_credit);
  pump();
}

// A pump that waits for its turn at long work keeps waiting, or each write would pay for a slice.
void ListenerHandle::on_news() {
  if (!pumping_.is_linked()) space().scheduler().soon(pumping_);
}

void ListenerHandle::judge() {
  for (Slice slice = space().scheduler().slice(); feed_.has_unjudged() && slice.has_time();) {
    feed_.judge_next();
  }
  pump();
}

void ListenerHandle::pump() {
  try {
    if (!send_pages()) return;
  } catch (const Error& error) {
    return end(Reply::of(error));
  }
  if (feed_.is_exhausted()) return end({.count = count_for(PageMark::moved)});
  if (feed_.has_unjudged() && !judging_.is_linked()) space().scheduler().later(judging_);
  mark_if_caught_up();
  feed_.pause();
  const std::size_t backlog = feed_.backlog_bytes();
  if (backlog > limit_bytes_) return overflow();
  if (backlog != charged_bytes_) budget_.charge(*this, backlog);
}

// False if that ended the handle.
bool ListenerHandle::send_pages() {
  Slice slice = space().scheduler().slice();
  while (credit_ > 0) {
    while (feed_.needs_steps()) {
      if (!slice.has_time()) return space().scheduler().later(pumping_), true;
      feed_.step();
    }
    const std::optional<browser::Feed::Page> page = feed_.pop();
    if (!page) break;
    credit_ -= static_cast<std::int64_t>(page->events.size());
    if (behind_bytes_) *behind_bytes_ -= static_cast<std::int64_t>(page->events.size());
    const PageMark mark = page->ends_initial_values ? PageMark::synced : PageMark::none;
    Reply message{.count = count_for(mark), .body = page->events.view()};
    if (page->ends_initial_values && ends_when_synced_) return end(message), false;
    message.last = false;
    reply(message);
  }
  return true;
}

void ListenerHandle::mark_if_caught_up() {
  if (!behind_bytes_ || (*behind_bytes_ > 0 && feed_.pending_bytes() > 0)) return;
  behind_bytes_.reset();
  reply({.last = false, .count = count_for(PageMark::caught_up)});
}

// What was written before the partitions went is still sent, at the listener's pace.
void ListenerHandle::will_shift(const engine::PartitionSet& lost) {
  if (!has_any_of(lost)) return;
  feed_.finish_initial_values();
  if (!is_seeded()) feed_.stop();
  space().scheduler().soon(pumping_);
}

// A listener that nothing matches would otherwise fall behind the history that it may need.
void ListenerHandle::report_progress() {
  if (!is_seeded() && feed_.position() > reported_)
    reply({.last = false, .count = count_for(PageMark::none)});
}

std::uint64_t ListenerHandle::count_for(PageMark mark) {
  if (!is_seeded()) reported_ = feed_.position();
  return page_count(mark, reported_);
}

void ListenerHandle::overflow() { end({.count = static_cast<std::uint64_t>(PageMark::overflow)}); }

}  // namespace tuplegrid::net
