#include "browser/ready_set.h"

namespace tuplegrid::browser {

ReadySet::ReadySet(Followers& followers, const PredicatePointer& predicate,
                   std::vector<engine::OrderTerm> order, BrowserKind kind, TimeScope scope,
                   std::function<void()> on_news)
    : order_(std::move(order)),
      kind_(kind),
      scope_(scope),
      on_news_(std::move(on_news)),
      youngest_(followers.store().last_stamp()),
      subscription_(followers.subscribe(predicate, *this)) {
  const engine::PartitionVersions& positions = followers.store().positions();
  if (scope == TimeScope::new_entries) {
    start_ = std::make_unique<engine::PartitionVersions>(positions);
  } else {
    fill_ =
        std::make_unique<engine::Scan>(followers.space(), predicate, positions, followers.now());
  }
}

void ReadySet::fill_step() {
  try {
    for (const engine::Stored* stored : fill_->step()) offer(*stored);
    if (fill_->done()) fill_.reset();
  } catch (const Error& error) {
    fail(error);
  }
}

void ReadySet::fail(const Error& error) {
  if (failure_) return;
  failure_ = error;
  fill_.reset();
  keys_.clear();
  on_news_();
}

engine::SortKey ReadySet::rank_of(const engine::Stored& stored) {
  scratch_.clear();
  append_rank(scratch_, order_, stored.row(), stored.order);
  return {scratch_.view(), stored.id};
}

bool ReadySet::in_scope(const engine::Stored& stored) const {
  if (scope_ == TimeScope::new_entries) return stored.version > (*start_)[stored.partition];
  return scope_ == TimeScope::all ||
         (stored.order <= youngest_ && !returned_.contains(stored.order));
}

void ReadySet::offer(const engine::Stored& stored) {
  if ((!stored.is_available() && kind_ != BrowserKind::get) || !in_scope(stored)) return;
  keys_.insert(keys_.end(), rank_of(stored));
  on_news_();
}

void ReadySet::erase(const engine::Stored& stored) {
  if (keys_.empty()) return;
  if (keys_.begin()->id() == stored.id) {
    keys_.erase(keys_.begin());
  } else {
    keys_.erase(rank_of(stored));
  }
}

void ReadySet::on_change(const engine::Transition& transition, const FilterIndex::Match& match) {
  if (failure_ || (kind_ == BrowserKind::get && !transition.changes_value())) return;
  if (match.failure != nullptr) return fail(*match.failure);
  if (match.before) erase(*transition.before);
  if (match.after) offer(*transition.after);
}

engine::RowId ReadySet::next() const {
  const auto onward = last_read_ ? keys_.upper_bound(*last_read_) : keys_.end();
  return (onward != keys_.end() ? onward : keys_.begin())->id();
}

void ReadySet::returned(const engine::Stored& stored) {
  if (scope_ == TimeScope::snapshot && kind_ != BrowserKind::take) returned_.insert(stored.order);
  if (kind_ != BrowserKind::get) return;
  erase(stored);
  if (order_.empty()) last_read_ = rank_of(stored);
}

}  // namespace tuplegrid::browser
