#include "browser/ready_set.h"

namespace tuplegrid::browser {

ReadySet::ReadySet(Followers& followers, const PredicatePointer& predicate, const Share& share,
                   std::vector<engine::OrderTerm> order, BrowserKind kind, TimeScope scope,
                   std::function<void()> on_news)
    : order_(std::move(order)),
      kind_(kind),
      scope_(scope),
      on_news_(std::move(on_news)),
      predicate_(predicate),
      space_(followers.space()),
      store_(followers.store()),
      partitions_(share.partitions),
      bounds_(share.bookmarks.begin(), share.bookmarks.end()),
      subscription_(followers.subscribe(predicate, *this)) {
  if (bounds_.empty()) {
    const Version out_of_scope = scope == TimeScope::all ? 0 : store_.version();
    bounds_ = {scope == TimeScope::snapshot ? store_.last_stamp() : out_of_scope};
    if (scope == TimeScope::new_entries) return;
  }
  fill_ = std::make_unique<engine::Scan>(followers.space(), predicate, store_.horizon(partitions_),
                                         followers.now());
}

void ReadySet::fill_step() {
  try {
    if (!fill_) {
      const engine::RowId id = *unjudged_.begin();
      unjudged_.erase(unjudged_.begin());
      const engine::Table& table = space_.table();
      const engine::Stored* const stored = id < table.end() ? table.at(id) : nullptr;
      if (stored != nullptr && predicate_->matches(stored->row())) offer(*stored);
      return;
    }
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
  unjudged_.clear();
  keys_.clear();
  on_news_();
}

engine::SortKey ReadySet::rank_of(const engine::Stored& stored) {
  scratch_.clear();
  append_rank(scratch_, order_, stored.row(), stored.order);
  return {scratch_.view(), stored.id};
}

bool ReadySet::in_scope(const engine::Stored& stored) const {
  if (!partitions_[stored.partition] || !store_.leads(stored.partition)) return false;
  const std::uint64_t bound = bounds_[bounds_.size() > 1 ? stored.partition : 0];
  if (scope_ != TimeScope::snapshot) return stored.version > bound;
  return stored.order <= bound && !returned_.contains(stored.order);
}

bool ReadySet::could_have(const engine::Stored& stored) const {
  return (stored.is_available() || kind_ == BrowserKind::get) && in_scope(stored);
}

void ReadySet::offer(const engine::Stored& stored) {
  if (!could_have(stored)) return;
  keys_.insert(keys_.end(), rank_of(stored));
  on_news_();
}

void ReadySet::erase(const engine::Stored& stored) {
  if (!unjudged_.empty()) unjudged_.erase(stored.id);
  if (keys_.empty()) return;
  if (keys_.begin()->id() == stored.id) {
    keys_.erase(keys_.begin());
  } else if (keys_.erase(rank_of(stored)) == 0) {
    return;
  }
  if (keys_to_mark_ > 0 && stored.version <= mark_) --keys_to_mark_;
}

Version ReadySet::bookmark() {
  if (kind_ != BrowserKind::get || !filled() || keys_to_mark_ > 0) return 0;
  keys_to_mark_ = keys_.size();
  const Version reached = std::exchange(mark_, store_.version());
  return keys_.empty() ? mark_ : reached;
}

void ReadySet::on_change(const engine::Transition& transition, const FilterIndex::Match& match) {
  const bool is_shift = transition.kind >= engine::EffectKind::seed;
  if (failure_ || (kind_ == BrowserKind::get && !transition.changes_value() && !is_shift)) return;
  // A new primary's versions say nothing of what is new to a browser that was made here before.
  if (transition.kind == engine::EffectKind::seed && scope_ != TimeScope::all) return;
  if (match.failure != nullptr) return fail(*match.failure);
  if (match.before) erase(*transition.before);
  if (!match.after) return;
  if (!match.is_open) return offer(*transition.after);
  if (!could_have(*transition.after)) return;
  unjudged_.insert(transition.after->id);
  on_news_();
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
