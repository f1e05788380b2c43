// Equal filters share one record. Each of a filter's boxes is filed in the BoxTable of its layout:
// the columns that it fixes, and up to two that it bounds. A write searches each table with its old
// and its new row, and checks only the boxes that it finds. So its cost follows the number of
// layouts and of matches, not of subscriptions. Filters that differ only in the constant of an
// Equation are filed once, as a family, within which that constant is looked up.

#include "browser/filter_index.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <span>

#include "browser/box_layout.h"
#include "browser/box_table.h"
#include "engine/filter/equation.h"

namespace tuplegrid::browser {
namespace {

using engine::Row;

// Every write searches every table, and columns combine in very many ways. Past this many tables,
// a box of a new layout is filed by its best constraint alone.
constexpr std::size_t max_combined_layouts = 32;

}  // namespace

struct FilterIndex::FiledBox : Interval {
  const engine::Box* box;
  SharedFilter* filter;
  BoxTable* table;
};

struct FilterIndex::SharedFilter {
  /// What the `find` under way has learnt. A row is evaluated once, however many boxes hold it.
  struct Verdict {
    bool before_known = false;
    bool after_known = false;
    bool before = false;
    bool after = false;
    bool is_open = false;
    const Error* failure = nullptr;
  };

  Verdict verdict;
  std::shared_ptr<const engine::Predicate> predicate;
  std::list<Subscriber*> subscribers;
  std::vector<FiledBox> boxes;

  /// A family has no subscribers, and its members no boxes. It keeps its first one's predicate.
  using Members = std::multimap<std::uint64_t, SharedFilter*>;
  std::unique_ptr<Members> members;
  Members::iterator place_in_family;
};

FilterIndex::Subscription::Subscription(Subscription&& other) noexcept { *this = std::move(other); }

FilterIndex::Subscription& FilterIndex::Subscription::operator=(Subscription&& other) noexcept {
  if (this == &other) return *this;
  end();
  index_ = std::exchange(other.index_, nullptr);
  filter_ = other.filter_;
  place_ = other.place_;
  return *this;
}

FilterIndex::Subscription::~Subscription() { end(); }

void FilterIndex::Subscription::end() {
  if (index_ == nullptr) return;
  filter_->subscribers.erase(place_);
  if (filter_->subscribers.empty()) index_->drop(*filter_);
}

FilterIndex::FilterIndex() : ranking_(std::make_unique<ConstraintRanking>()) {}
FilterIndex::~FilterIndex() = default;

FilterIndex::Subscription FilterIndex::subscribe(std::shared_ptr<const engine::Predicate> predicate,
                                                 Subscriber* subscriber) {
  std::unique_ptr<SharedFilter>& filter = filters_[key_of(predicate->identity())];
  if (filter == nullptr) {
    filter = std::make_unique<SharedFilter>();
    filter->predicate = std::move(predicate);
    filter->predicate->equation() != nullptr ? join_family(*filter) : file(*filter);
  }
  Subscription subscription;
  subscription.place_ = filter->subscribers.insert(filter->subscribers.end(), subscriber);
  subscription.filter_ = filter.get();
  subscription.index_ = this;
  return subscription;
}

void FilterIndex::join_family(SharedFilter& filter) {
  const engine::Equation& equation = *filter.predicate->equation();
  std::unique_ptr<SharedFilter>& family = filters_[key_of(equation.family())];
  if (family == nullptr) {
    family = std::make_unique<SharedFilter>();
    family->predicate = filter.predicate;
    family->members = std::make_unique<SharedFilter::Members>();
    file(*family);
  }
  filter.place_in_family = family->members->emplace(equation.constants_hash(), &filter);
}

void FilterIndex::file(SharedFilter& filter) {
  const auto& boxes = filter.predicate->boxes();
  if (catch_all_ == nullptr && filter.predicate->exact() && boxes.size() == 1 &&
      boxes[0].constraints.empty())
    return void(catch_all_ = &filter);
  // The tables point into this vector, so it must never move.
  filter.boxes.reserve(boxes.size());
  for (const engine::Box& box : boxes) {
    BoxTable& table = table_for(box);
    filter.boxes.push_back({table.interval_of(box), &box, &filter, &table});
    table.insert(box, filter.boxes.back());
  }
}

void FilterIndex::prefetch(Row row) const {
  if (!row) return;
  for (const auto& table : tables_) table->prefetch(row);
}

void FilterIndex::find(Row before, Row after, std::vector<Match>& matches) {
  failures_.clear();
  const Row row = after ? after : before;
  if (!row) return;
  if (catch_all_ != nullptr) {
    for (Subscriber* subscriber : catch_all_->subscribers)
      matches.emplace_back(subscriber, static_cast<bool>(before), static_cast<bool>(after),
                           nullptr);
  }
  if (tables_.empty()) return;
  const Row other = before.data() == row.data() ? Row() : before;

  const auto check_box = [&](const Interval& interval) {
    check(static_cast<const FiledBox&>(interval), before, after);
  };
  for (const auto& table : tables_) table->search(row, other, check_box);

  for (SharedFilter* filter : reached_) {
    const SharedFilter::Verdict verdict = std::exchange(filter->verdict, {});
    if (!verdict.before && !verdict.after && verdict.failure == nullptr) continue;
    for (Subscriber* subscriber : filter->subscribers) {
      matches.push_back(
          {subscriber, verdict.before, verdict.after, verdict.failure, verdict.is_open});
    }
  }
  reached_.clear();
}

FilterIndex::FilterKey FilterIndex::key_of(std::string_view identity) {
  return {absl::HashOf(identity), identity};
}

BoxTable& FilterIndex::table_for(const engine::Box& box) {
  const auto with = [this](const BoxLayout& layout) {
    return std::ranges::find(tables_, layout, &BoxTable::layout);
  };
  const std::vector<const engine::Constraint*> ranked = ranking_->rank(box);
  BoxLayout layout(ranked);
  if (ranked.size() > 1 && tables_.size() >= max_combined_layouts &&
      with(layout) == tables_.end()) {
    layout = BoxLayout(std::span(ranked).first(1));
  }
  if (const auto table = with(layout); table != tables_.end()) return **table;
  return *tables_.emplace_back(std::make_unique<BoxTable>(std::move(layout)));
}

void FilterIndex::drop(SharedFilter& filter) {
  if (const engine::Equation* const equation = filter.predicate->equation()) {
    const auto family = filters_.find(key_of(equation->family()));
    family->second->members->erase(filter.place_in_family);
    if (family->second->members->empty()) unfile(*family->second), filters_.erase(family);
  } else {
    unfile(filter);
  }
  filters_.erase(filters_.find(key_of(filter.predicate->identity())));
}

void FilterIndex::unfile(const SharedFilter& filter) {
  if (&filter == catch_all_) catch_all_ = nullptr;
  for (const FiledBox& filed : filter.boxes) filed.table->erase(*filed.box, filed);
  std::erase_if(tables_, [](const auto& table) { return table->empty(); });
}

void FilterIndex::check(const FiledBox& filed, Row before, Row after) {
  SharedFilter& filter = *filed.filter;
  if (before && !filter.verdict.before_known && filed.box->contains(before))
    judge(filter, before, false);
  if (after && !filter.verdict.after_known && filed.box->contains(after))
    judge(filter, after, true);
}

void FilterIndex::judge(SharedFilter& filter, Row row, bool is_after) {
  SharedFilter::Verdict& verdict = filter.verdict;
  if (!verdict.before_known && !verdict.after_known) reached_.push_back(&filter);
  (is_after ? verdict.after_known : verdict.before_known) = true;
  if (!filter.members)
    return void((is_after ? verdict.after : verdict.before) = evaluate(filter, row));
  SharedFilter::Members& members = *filter.members;
  // Without a hash, each member finds out for itself what is the matter with the row.
  const auto hash = members.size() > 1 ? filter.predicate->equation()->hash_for(row) : std::nullopt;
  const auto [first, end] =
      hash ? members.equal_range(*hash) : std::pair(members.begin(), members.end());
  for (auto member = first; member != end; ++member) judge(*member->second, row, is_after);
}

/// For a row that one of the filter's boxes holds.
bool FilterIndex::evaluate(SharedFilter& filter, Row row) {
  try {
    if (filter.predicate->exact()) return true;
    const std::optional<bool> matches = filter.predicate->matches_if_quick(row);
    filter.verdict.is_open |= !matches;
    return matches.value_or(true);
  } catch (const Error& error) {
    filter.verdict.failure = &failures_.emplace_front(error);
    return false;
  }
}

}  // namespace tuplegrid::browser
