#include "browser/feed.h"

#include <algorithm>

namespace tuplegrid::browser {

Feed::Feed(Followers& followers, const PredicatePointer& predicate, TimeScope scope, bool conflate,
           std::function<void()> on_news)
    : space_(followers.space()), on_news_(std::move(on_news)) {
  if (conflate) conflated_ = std::make_unique<ConflatedQueue>();
  if (scope != TimeScope::snapshot) subscription_ = followers.subscribe(predicate, *this);
  if (scope == TimeScope::new_entries) return;
  snapshot_ = std::make_unique<Snapshot>(
      followers, predicate, [this](const engine::Stored& stored) { add_initial(stored); });
}

void Feed::add_initial(const engine::Stored& stored) {
  EventRecord{EventKind::initial, engine::EntryRecord::of(stored, space_.table())}.append_to(
      initial_.tail());
  if (!paused_) return;
  handed_over_bytes_ += stored.size();
  on_news_();
}

bool Feed::needs_steps() const {
  return snapshot_ && !snapshot_->done() && initial_.bytes() < PageQueue::page_bytes;
}

void Feed::step() {
  paused_ = false;
  snapshot_->step();
}

void Feed::pause() {
  paused_ = true;
  if (snapshot_) snapshot_->pause();
}

void Feed::on_change(const engine::Transition& transition, const FilterIndex::Match& match) {
  if (!transition.changes_value() || failure_) return;
  on_news_();
  if (match.failure != nullptr) {
    failure_ = std::make_unique<Error>(*match.failure);
    return;
  }
  const bool taken = transition.after == nullptr;
  const engine::Stored& subject = taken ? *transition.before : *transition.after;
  const engine::Row matched_before = match.before ? transition.before->row() : engine::Row();
  EventRecord event{EventKind::take, engine::EntryRecord::of(subject, space_.table())};
  event.entry.version = transition.version;
  if (!taken) {
    event.kind = match.after ? EventKind::put : EventKind::leave;
    event.old = matched_before;
  }
  if (!conflated_) return event.append_to(changes_.tail());
  conflated_->push(engine::KeyRef::within(subject.row(), space_.schema()).bytes(), event,
                   matched_before);
}

std::optional<Feed::Page> Feed::pop() {
  if (!synced_) {
    if (needs_steps()) return std::nullopt;
    Page page{initial_.empty() ? engine::Buffer() : initial_.pop()};
    handed_over_bytes_ = std::min(handed_over_bytes_, initial_.bytes());
    synced_ = page.ends_initial_values = initial_.empty() && (!snapshot_ || snapshot_->done());
    if (synced_) snapshot_.reset();
    return page;
  }
  if (!changes_.empty()) return Page{changes_.pop()};
  if (conflated_ && !conflated_->empty()) return Page{conflated_->pop()};
  if (failure_) throw Error(*failure_);
  return std::nullopt;
}

std::size_t Feed::backlog_bytes() const {
  return handed_over_bytes_ + changes_.bytes() + (conflated_ ? conflated_->bytes() : 0);
}

}  // namespace tuplegrid::browser
