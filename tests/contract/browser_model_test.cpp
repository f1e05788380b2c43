#include "tests/contract/contract.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(BrowserModel);

enum class BrowserType { get, take, lock };

/// A browser on a small space, among random writes and locks. Each call's answer is judged by what
/// the model says that the browser may give, and must give.
class Trial {
 public:
  Trial(Space space, Random& random, BrowserType type, TimeScope scope, bool ordered, bool strict)
      : space_(std::move(space)),
        random_(random),
        type_(type),
        scope_(scope),
        // Without an order, GET makes rounds, so that a busy key starves no other.
        strict_(strict && (ordered || type != BrowserType::get)),
        condition_(random_condition(random, 1)),
        ordering_(ordered ? random_ordering(random) : Ordering()) {
    model_.fill(space_, random_, 1, keys);
    at_start_ = model_.entries();
    const BrowserOptions options{scope, ordering_.text, no_wait};
    if (type == BrowserType::get) browser_ = space_.get_browser(condition_.text, options);
    if (type == BrowserType::take) browser_ = space_.take_browser(condition_.text, options);
    if (type == BrowserType::lock) locker_ = space_.lock_browser(condition_.text, options);
  }

  void run() {
    SCOPED_TRACE(condition_.text + " ORDER BY " + ordering_.text);
    for (int step = 0; step < 16; ++step) {
      model_.churn(space_, random_, keys + 5, random_.between(0, 6),
                   [this](Id id) { return locks_.contains(id); });
      if (random_.one_in(3)) lock_or_unlock(random_.between(1, keys));
      if (!locks_.empty() && random_.one_in(2)) lock_or_unlock(locks_.begin()->first);
      ASSERT_NO_FATAL_FAILURE(browse()) << "in step " << step;
    }
    EXPECT_EQ(space_.count(), model_.entries().size());
  }

 private:
  static constexpr Id keys = 30;

  void lock_or_unlock(Id id) {
    auto held = locks_.extract(id);
    if (held.empty()) {
      locks_.emplace(id, space_.lock(id).value());
    } else if (random_.one_in(3)) {
      held.mapped().complete();
      model_.take(id);
    } else if (random_.one_in(2)) {
      const Item item = random_.item(id);
      model_.put(item, held.mapped().release(item));
    } else {
      held.mapped().release();
    }
  }

  bool in_scope(Id id, const Stored& stored) const {
    const auto start = at_start_.find(id);
    const bool existed = start != at_start_.end() && start->second.born == stored.born;
    if (scope_ == TimeScope::snapshot) return existed && !given_.contains(id);
    return scope_ == TimeScope::all || !existed || start->second.version != stored.version;
  }

  bool may_give(Id id, const Stored& stored) const {
    if (!in_scope(id, stored) || !condition_.matches(stored.item)) return false;
    if (type_ != BrowserType::get) return !locks_.contains(id);
    return !given_.contains(id) || given_.at(id) != stored.version;
  }

  /// A snapshot need not return to an entry that some call found wanting.
  std::vector<Stored> must_give() {
    std::vector<Stored> owed;
    for (const auto& [id, stored] : model_.entries()) {
      if (!may_give(id, stored)) {
        passed_.insert(id);
      } else if (scope_ != TimeScope::snapshot || !passed_.contains(id)) {
        owed.push_back(stored);
      }
    }
    return owed;
  }

  bool ahead(const Stored& left, const Stored& right) const {
    if (ordering_.ahead(left.item, right.item)) return true;
    return strict_ && !ordering_.ahead(right.item, left.item) && left.born < right.born;
  }

  void browse() {
    const auto limit = static_cast<std::size_t>(random_.between(1, 4));
    std::vector<Entry> entries;
    std::vector<Lock> locks;
    if (browser_) entries = browser_->next_batch(limit);
    if (locker_) locks = locker_->next_batch(limit);
    for (const Lock& lock : locks) entries.push_back(lock.entry().value());
    ASSERT_LE(entries.size(), limit);
    ASSERT_TRUE(must_give().empty() || !entries.empty()) << must_give()[0].item.id << " is owed";

    for (std::size_t at = 0; at < entries.size(); ++at) {
      const Item item = item_of(entries[at]);
      ASSERT_EQ(item, model_.find(item.id));
      const Stored stored = model_.entries().at(item.id);
      ASSERT_EQ(entries[at].version(), stored.version);
      ASSERT_TRUE(may_give(item.id, stored)) << item.id << " should not have come";
      for (const Stored& owed : must_give()) {
        ASSERT_FALSE(ahead(owed, stored)) << owed.item.id << " ranks ahead of " << item.id;
      }
      given_[item.id] = stored.version;
      if (type_ == BrowserType::take) model_.take(item.id);
      if (type_ == BrowserType::lock) locks_.emplace(item.id, std::move(locks[at]));
    }
  }

  const Space space_;
  Random& random_;
  const BrowserType type_;
  const TimeScope scope_;
  const bool strict_;
  const Condition condition_;
  const Ordering ordering_;
  Model model_;
  std::map<Id, Stored> at_start_;
  std::map<Id, Version> given_;
  std::set<Id> passed_;
  std::map<Id, Lock> locks_;
  std::optional<Browser> browser_;
  std::optional<LockBrowser> locker_;
};

void run_trials(const Grid& grid, BrowserType type, bool strict) {
  Random random(static_cast<int>(type));
  for (const TimeScope scope : {TimeScope::all, TimeScope::new_entries, TimeScope::snapshot}) {
    for (int trial = 0; trial < 6; ++trial) {
      const std::string name = fmt::format("scope {}, trial {}", static_cast<int>(scope), trial);
      SCOPED_TRACE(name);
      SpaceOptions options;
      if (random.one_in(2)) options.indexes = {{{"size"}}, {{"colour"}, IndexKind::hash}};
      Trial(grid.create(name, item_fields, options), random, type, scope, trial % 2 == 0, strict)
          .run();
    }
  }
}

TEST_P(BrowserModel, AgreesWithGet) { run_trials(grid, BrowserType::get, GetParam().one_shard); }

TEST_P(BrowserModel, AgreesWithTake) { run_trials(grid, BrowserType::take, GetParam().one_shard); }

TEST_P(BrowserModel, AgreesWithLock) { run_trials(grid, BrowserType::lock, GetParam().one_shard); }

}  // namespace
}  // namespace tuplegrid::test
