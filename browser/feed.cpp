#include "browser/feed.h"

#include <algorithm>

namespace tuplegrid::browser {
namespace {

EventKind kind_of_removal(engine::EffectKind kind) {
  if (kind == engine::EffectKind::expire) return EventKind::expire;
  if (kind == engine::EffectKind::unseed) return EventKind::unseed;
  return kind == engine::EffectKind::evict ? EventKind::evict : EventKind::take;
}

}  // namespace

Feed::Feed(Followers& followers, const PredicatePointer& predicate, const Share& share,
           TimeScope scope, bool conflate, std::function<void()> on_news)
    : store_(followers.store()),
      space_(followers.space()),
      predicate_(predicate),
      on_news_(std::move(on_news)) {
  if (conflate) conflated_ = std::make_unique<ConflatedQueue>();
  if (!share.partitions.all())
    partitions_ = std::make_unique<engine::PartitionSet>(share.partitions);
  if (!share.bookmarks.empty()) replay(share.bookmarks);
  if (scope != TimeScope::snapshot) subscription_ = followers.subscribe(predicate, *this);
  if (scope == TimeScope::new_entries || synced_) return;
  start_ = followers.now();
  snapshot_ = std::make_unique<Snapshot>(
      followers, predicate, share.partitions, start_,
      [this](const auto& stored, const auto& extras) { add_initial(stored, extras); });
}

void Feed::replay(std::span<const Version> since) {
  std::vector<engine::ValueChange> missed;
  engine::for_each_partition(
      partitions_ ? *partitions_ : engine::all_partitions, [&](engine::PartitionId one) {
        if (store_.history().recall(one, space_.schema().id(), since[one], missed)) return;
        throw Error(ErrorCode::outcome_unknown, "the changes that a listener missed are forgotten");
      });
  std::ranges::stable_sort(missed, {}, &engine::ValueChange::version);
  for (const engine::ValueChange& change : missed) {
    const bool before = change.before && predicate_->matches(change.before);
    const bool after = change.after && predicate_->matches(change.after);
    if (before || after) add(change, before, after);
  }
  synced_ = true;
}

void Feed::finish_initial_values() {
  if (snapshot_) snapshot_->finish();
}

void Feed::stop() {
  subscription_.reset();
  if (!stopped_at_) stopped_at_ = store_.version();
}

Version Feed::position() const {
  if (!synced_ || failure_ || (conflated_ && !conflated_->empty())) return 0;
  if (changes_.empty() && has_unjudged()) return unjudged_.front().change.version - 1;
  if (changes_.empty()) return stopped_at_.value_or(store_.version());
  engine::Reader next(changes_.front());
  return EventRecord::read(next).entry.version - 1;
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
  const bool is_shift = transition.kind >= engine::EffectKind::seed;
  if ((!transition.changes_value() && !is_shift) || failure_) return;
  const engine::Stored* const before = transition.before;
  const engine::Stored& subject = before != nullptr ? *before : *transition.after;
  if (partitions_ && !(*partitions_)[subject.partition]) return;
  if ((before != nullptr || is_shift) && subject.locked == 0 &&
      transition.extras_before.has_expired(start_))
    return;
  on_news_();
  if (match.failure != nullptr) {
    failure_ = std::make_unique<Error>(*match.failure);
    return;
  }
  const auto change = engine::ValueChange::of(transition, space_.table());
  match.is_open || has_unjudged() ? put_off(change, match) : add(change, match.before, match.after);
}

void Feed::put_off(const engine::ValueChange& change, const FilterIndex::Match& match) {
  const auto keep = [](engine::Row& row, std::string& room) {
    if (row) row = engine::Row((room = row.bytes()).data());
  };
  Unjudged& kept = unjudged_.emplace_back(Unjudged{change, match, {}, {}});
  keep(kept.change.before, kept.before);
  keep(kept.change.after, kept.after);
  unjudged_bytes_ += kept.bytes();
}

void Feed::judge_next() {
  const Unjudged& next = unjudged_.front();
  const auto matches = [&](bool may_match, engine::Row row) {
    return may_match && (!next.match.is_open || predicate_->matches(row));
  };
  try {
    const bool before = matches(next.match.before, next.change.before);
    const bool after = matches(next.match.after, next.change.after);
    if (before || after) add(next.change, before, after);
    unjudged_bytes_ -= next.bytes();
    unjudged_.pop_front();
  } catch (const Error& error) {
    failure_ = std::make_unique<Error>(error);
    unjudged_.clear();
    unjudged_bytes_ = 0;
  }
}

void Feed::add(const engine::ValueChange& change, bool matched_before, bool matches_after) {
  const engine::Row subject = change.after ? change.after : change.before;
  const engine::Row old = matched_before ? change.before : engine::Row();
  EventRecord event{kind_of_removal(change.kind), {change.version, change.deliveries, subject}};
  if (change.after) {
    event.kind = matches_after ? EventKind::put : EventKind::leave;
    if (change.kind == engine::EffectKind::seed) event.kind = EventKind::seed;
    event.old = old;
  }
  if (conflated_)
    return conflated_->push(engine::KeyRef::within(subject, space_.schema()).bytes(), event, old);
  // Two former primaries may have given one version, and a position can't lie between the two.
  const bool is_tie = std::exchange(last_added_, change.version) == change.version;
  event.append_to(is_tie && !changes_.empty() ? changes_.last() : changes_.tail());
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
  // A position can't lie between two changes of one version.
  if (has_unjudged() && unjudged_.front().change.version == last_added_) return std::nullopt;
  if (!changes_.empty()) return Page{changes_.pop()};
  if (conflated_ && !conflated_->empty()) return Page{conflated_->pop()};
  if (failure_ && !has_unjudged()) throw Error(*failure_);
  return std::nullopt;
}

std::size_t Feed::backlog_bytes() const {
  return handed_over_bytes_ + (snapshot_ ? snapshot_->held_bytes() : 0) + pending_bytes();
}

}  // namespace tuplegrid::browser
