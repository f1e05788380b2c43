#include "tests/durability/history.h"

namespace tuplegrid::test {
namespace {

constexpr Id bucket_count = 7;

}  // namespace

void History::create_spaces(const Grid& grid) {
  grid.create("facts", "id INTEGER PRIMARY KEY, stream INTEGER, bucket INTEGER, text TEXT",
              {.indexes = {{{"stream", "id"}}, {{"bucket"}, IndexKind::hash}}});
  grid.create("counters", "id INTEGER PRIMARY KEY, count INTEGER, padding TEXT");
  grid.create("accounts", "id INTEGER PRIMARY KEY, balance INTEGER");
}

Tuple History::fact(Id id, Stream stream) {
  return {{"id", id},
          {"stream", int{stream}},
          {"bucket", id % bucket_count},
          {"text", std::string(id % 300, static_cast<char>('a' + id % 26))}};
}

Id History::new_fact(Stream stream) {
  const std::lock_guard lock(mutex_);
  fates_.emplace(++last_id_, Fate{stream});
  return last_id_;
}

void History::exists(Id id, Version version, std::uint32_t deliveries) {
  const std::lock_guard lock(mutex_);
  Fate& fate = fates_.at(id);
  fate.existed = true;
  fate.deliveries = std::max(fate.deliveries, deliveries);
  if (fate.version == 0) fate.version = version;
  EXPECT_TRUE(version == 0 || version == fate.version) << id << " has changed its version";
}

void History::exists(const Entry& entry) {
  exists(id_of(entry), entry.version(), entry.deliveries());
}

void History::is_gone(Id id) {
  const std::lock_guard lock(mutex_);
  fates_.at(id).is_gone = true;
}

void History::may_be_gone(Id id) {
  const std::lock_guard lock(mutex_);
  fates_.at(id).may_be_gone = true;
}

void History::some_job_may_be_gone() {
  const std::lock_guard lock(mutex_);
  ++jobs_in_doubt_;
}

void History::was_received(Id id) {
  const std::lock_guard lock(mutex_);
  is_gone(id);
  EXPECT_FALSE(std::exchange(fates_.at(id).was_received, true)) << id << " was received twice";
}

void History::counted(Id counter, std::int64_t count, Version version) {
  const std::lock_guard lock(mutex_);
  auto& latest = counts_[counter];
  EXPECT_TRUE((count <=> latest.first) == (version <=> latest.second)) << "a version went back";
  latest = std::max(latest, {count, version});
}

void History::audit(const Grid& grid) {
  const std::lock_guard lock(mutex_);
  audit_facts(grid.space("facts"));
  audit_counters(grid.space("counters"));
  audit_accounts(grid.space("accounts"));
}

void History::audit_facts(const Space& facts) {
  std::map<Id, Fate> present;
  std::map<Stream, Ids> by_stream;
  Ids in_bucket;
  // Ties go oldest first.
  for (const Entry& entry : facts.query({}, {.order_by = "stream"})) {
    const Id id = id_of(entry);
    ASSERT_TRUE(fates_.contains(id) && !fates_.at(id).is_gone) << id << " has come back";
    const Fate& fate = fates_.at(id);
    ASSERT_EQ(entry.tuple(), fact(id, fate.stream));
    ASSERT_GE(entry.deliveries(), fate.deliveries) << id;
    exists(entry);
    by_stream[fate.stream].push_back(id);
    if (id % bucket_count == last_id_ % bucket_count) in_bucket.push_back(id);
    present.insert(fates_.extract(id)).position->second.may_be_gone = false;
  }
  std::size_t missing_jobs = 0;
  for (const auto& [id, fate] : std::exchange(fates_, std::move(present))) {
    if (!fate.existed || fate.is_gone || fate.may_be_gone) continue;
    ASSERT_EQ(fate.stream, jobs) << id << " is lost";
    ++missing_jobs;
  }
  EXPECT_LE(missing_jobs, std::exchange(jobs_in_doubt_, 0)) << "jobs are lost";

  for (const auto& [stream, ids] : by_stream) {
    EXPECT_TRUE(std::ranges::is_sorted(ids)) << "the order has changed";
    EXPECT_EQ(facts.count({"stream = ? AND id >= ?", int{stream}, ids[ids.size() / 2]}),
              ids.size() - ids.size() / 2);
  }
  EXPECT_EQ(matching(facts, {"bucket = ?", last_id_ % bucket_count}), sorted(in_bucket));
}

void History::audit_counters(const Space& counters) {
  for (const auto& [id, latest] : counts_) {
    const std::optional<Entry> entry = counters.get(id);
    ASSERT_TRUE(entry) << "counter " << id << " is lost";
    const auto count = entry->tuple().get<std::int64_t>("count");
    ASSERT_GE(count, latest.first) << "counter " << id << " has gone back";
    counted(id, count, entry->version());
  }
}

// Just the receipts that exist explain the balances, which therefore add up to 0.
void History::audit_accounts(const Space& accounts) const {
  std::map<Id, std::int64_t> explained;
  for (const auto& [id, fate] : fates_) {
    if (fate.stream < optimistic_receipts) continue;
    const Transfer transfer(id);
    explained[transfer.from] -= transfer.amount;
    explained[transfer.to] += transfer.amount;
  }
  std::map<Id, std::int64_t> balances;
  for (const Entry& account : accounts.query()) {
    balances[id_of(account)] = account.tuple().get<std::int64_t>("balance");
  }
  EXPECT_EQ(balances, explained) << "a transaction is half done";
}

}  // namespace tuplegrid::test
