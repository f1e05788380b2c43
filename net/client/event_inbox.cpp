#include "net/client/event_inbox.h"

#include <algorithm>

namespace tuplegrid::net {
namespace {

constexpr std::size_t open_page_bytes = std::size_t{16} << 10;

}  // namespace

unsigned EventInbox::restart(std::size_t shard_count) {
  const std::lock_guard lock(mutex_);
  shards_.assign(shard_count, Stage::opening);
  initial_.clear();
  changes_.clear();
  refusal_.reset();
  cut_off_.assign(shard_count, false);
  overflowed_ = interrupted_ = stale_ = false;
  return ++generation_;
}

void EventInbox::receive(unsigned generation, ShardId shard, const Reply& reply) {
  const std::lock_guard lock(mutex_);
  if (generation != generation_ || closed_) return;
  Stage& stage = shards_[shard];
  const auto mark = static_cast<PageMark>(reply.count);
  cut_off_[shard] = mark == PageMark::stale;
  if (mark == PageMark::stale) {
    stale_ |= stage != Stage::opening;
    return ring();
  }
  if (stage == Stage::opening) {
    if (reply.failed() && (!refusal_ || reply.error != ErrorCode::moved))
      refusal_ = reply.to_error();
    stage = Stage::initial;
    news_.notify_all();
  }
  const bool is_cut_off = reply.error == ErrorCode::session_lost ||
                          reply.error == ErrorCode::outcome_unknown ||
                          reply.error == ErrorCode::moved;
  if (reply.failed() && !is_cut_off) {
    if (!error_) error_ = reply.to_error();
  } else if (mark == PageMark::overflow || is_cut_off) {
    overflowed_ = true;
    interrupted_ |= is_cut_off;
    initial_.clear();
    changes_.clear();
  } else if (!overflowed_) {
    std::list<Page>& pages = stage == Stage::initial ? initial_ : changes_;
    // Single events share a page, or the pages would take many times the credit that they use up.
    const auto is_open = [&](const Page& page) {
      return page.mark == PageMark::none && page.answer.body.size() < open_page_bytes;
    };
    const auto last = std::ranges::find(pages.rbegin(), pages.rend(), shard, &Page::shard);
    Page& page = last != pages.rend() && is_open(*last) ? *last : pages.emplace_back(Page{shard});
    page.mark = mark;
    page.answer.add(reply);
    if (mark == PageMark::synced) stage = Stage::changes;
  }
  ring();
}

void EventInbox::ring() {
  if (!std::exchange(reader_waits_, false)) return;
  wake_ ? wake_() : news_.notify_all();
}

std::optional<Error> EventInbox::await_opening(Link& link) {
  const auto has_opened = [&] { return !std::ranges::contains(shards_, Stage::opening); };
  link.will_wait(has_opened, forever);
  std::unique_lock lock(mutex_);
  news_.wait(lock, has_opened);
  return refusal_;
}

std::optional<EventInbox::Page> EventInbox::take(bool initial) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(stale_, false)) return Page{.mark = PageMark::stale};
  if (overflowed_ && !error_) return Page{.mark = PageMark::overflow, .is_blameless = interrupted_};
  std::list<Page>& pages = initial ? initial_ : changes_;
  if (pages.empty()) {
    if (error_) return Page{.answer = {error_, 0, {}, {}, 0}};
    reader_waits_ = true;
    return std::nullopt;
  }
  Page page = std::move(pages.front());
  pages.pop_front();
  return page;
}

void EventInbox::repeat_stale() {
  const std::lock_guard lock(mutex_);
  stale_ |= std::ranges::contains(cut_off_, true);
}

bool EventInbox::await_news(Link& link, Duration timeout) {
  const auto rung = [&] { return !reader_waits_ || closed_; };
  timeout = link.will_wait(rung, timeout);
  std::unique_lock lock(mutex_);
  // A wait of centuries would overflow the clock.
  constexpr std::chrono::years longest(100);
  return news_.wait_for(lock, std::min<Duration>(timeout, longest), rung);
}

void EventInbox::on_ring(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void EventInbox::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  initial_.clear();
  changes_.clear();
  news_.notify_all();
}

}  // namespace tuplegrid::net
