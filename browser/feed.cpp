#include "browser/feed.h"

#include <algorithm>

namespace tuplegrid::browser {
namespace {

EventKind kind_of_removal(engine::EffectKind kind) {
  if (kind == engine::EffectKind::expire) return EventKind::expire;
  return kind == engine::EffectKind::evict ? EventKind::evict : EventKind::take;
}

}  // namespace

Feed::Feed(Followers& followers, const PredicatePointer& predicate, TimeScope scope, bool conflate,
           std::function<void()> on_news)
    : space_(followers.space()), on_news_(std::move(on_news)) {
  if (conflate) conflated_ = std::make_unique<ConflatedQueue>();
  if (scope != TimeScope::snapshot) subscription_ = followers.subscribe(predicate, *this);
  if (scope == TimeScope::new_entries) return;
  start_ = followers.now();
  snapshot_ = std::make_unique<Snapshot>(
      followers, predicate, start_,
      [this](const auto& stored, const auto& extras) { add_initial(stored, extras); });
}

void Feed::add_initial(const engine::Stored& stored, const engine::Extras& extras) {
  EventRecord{EventKind::initial, engine::EntryRecord::of(stored, extras)}.append_to(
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
  const engine::Stored* const before = transition.before;
  if (before != nullptr && before->locked == 0 && transition.extras_before.has_expired(start_))
    return;
  on_news_();
  if (match.failure != nullptr) {
    failure_ = std::make_unique<Error>(*match.failure);
    return;
  }
  const bool taken = transition.after == nullptr;
  const engine::Stored& subject = taken ? *transition.before : *transition.after;
  const engine::Row matched_before = match.before ? transition.before->row() : engine::Row();
  const engine::Extras extras = taken ? transition.extras_before : space_.table().extras(subject);
  EventRecord event{kind_of_removal(transition.kind), engine::EntryRecord::of(subject, extras)};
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

std::size_t Feed::backlog_bytes() const { return handed_over_bytes_ + pending_bytes(); }

}  // namespace tuplegrid::browser
