// Random work on a queue, compared with a list. A wait is either so long that it never ends, or so
// short that the test sits it out before its next step.

#include <list>

#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

constexpr std::uint32_t max_deliveries = 3;

struct Job {
  Id id = 0;
  std::optional<std::int64_t> lane;
  bool delayed = false;
  std::uint32_t deliveries = 0;
  std::optional<Lock> lock{};
};

class QueueTrial {
 public:
  QueueTrial(const Grid& grid, int number, bool one_shard)
      : grid_(grid),
        random_(number),
        one_shard_(one_shard),
        back_off_(number % 2 == 0 ? 100us : 1h),
        space_(grid.create(fmt::format("jobs {}", number), "id INTEGER, lane INTEGER",
                           {.max_deliveries = max_deliveries,
                            .dead_letter = fmt::format("dead {}", number),
                            .back_off = back_off_,
                            .max_back_off = back_off_,
                            .serial_by = "lane"})) {}

  void step() {
    const std::int64_t choice = random_.between(0, 39);
    if (choice < 7) put();
    if (choice >= 7 && choice < 21) lock();
    if (choice >= 21 && choice < 36) end_a_lock();
    if (choice == 36) take();
    if (choice == 37 || choice == 38) withdraw();
    if (choice == 39) redrive();
    ASSERT_TRUE(eventually([&] { return counts_of(grid_, space_.name()) == counts(); }));
  }

  void compare_contents() const {
    std::map<Id, std::uint32_t> expected;
    std::map<Id, std::uint32_t> stored;
    for (const Job& job : jobs_) expected[job.id] = job.deliveries;
    for (const Entry& entry : space_.query()) stored[id_of(entry)] = entry.deliveries();
    EXPECT_EQ(stored, expected);
    Ids dead;
    for (const Job& job : dead_) dead.push_back(job.id);
    EXPECT_EQ(matching(grid_.space(space_.definition().options.dead_letter)), sorted(dead));
  }

 private:
  using Place = std::list<Job>::iterator;

  Duration random_delay() {
    if (!random_.one_in(4)) return no_wait;
    return random_.one_in(3) ? Duration(1h) : 100us;
  }

  void put() {
    const Duration delay = random_delay();
    const std::optional lane =
        random_.one_in(4) ? std::nullopt : std::optional(random_.between(1, 5));
    jobs_.push_back({++last_id_, lane, delay == 1h});
    space_.put({{"id", last_id_}, {"lane", lane}}, {.delay = delay});
  }

  /// The job that a browser has delivered, which must have been available.
  std::optional<Place> delivered(const std::optional<Entry>& entry) {
    std::set<std::int64_t> led;
    for (auto job = jobs_.begin(); job != jobs_.end(); ++job) {
      const bool leads = !job->lane || led.insert(*job->lane).second;
      if (!leads || job->delayed || job->lock) continue;
      if (entry && id_of(entry) == job->id) return job;
      if (!entry || one_shard_)
        throw std::runtime_error(fmt::format("{} was passed over", job->id));
    }
    if (entry) throw std::runtime_error(fmt::format("{} wasn't available", id_of(entry)));
    return std::nullopt;
  }

  void lock() {
    std::optional<Lock> lock = locker_.next(no_wait);
    const std::optional<Place> job = delivered(lock ? lock->entry() : std::nullopt);
    if (!job) return;
    EXPECT_EQ(lock->entry()->deliveries(), ++(*job)->deliveries);
    (*job)->lock = std::move(lock);
  }

  void take() {
    if (const std::optional<Place> job = delivered(space_.take_any({}))) jobs_.erase(*job);
  }

  std::optional<Place> pick(bool locked) {
    std::vector<Place> places;
    for (auto job = jobs_.begin(); job != jobs_.end(); ++job) {
      if (job->lock.has_value() == locked) places.push_back(job);
    }
    if (places.empty()) return std::nullopt;
    return places[random_.between(0, std::ssize(places) - 1)];
  }

  void withdraw() {
    const std::optional<Place> job = pick(false);
    if (!job) return;
    EXPECT_EQ(space_.clear({"id = ?", (*job)->id}), 1U);
    jobs_.erase(*job);
  }

  void end_a_lock() {
    const std::optional<Place> place = pick(true);
    if (!place) return;
    Job& job = **place;
    Lock lock = *std::exchange(job.lock, std::nullopt);
    const std::int64_t choice = random_.between(0, 9);
    if (choice == 0) return lock.complete(), void(jobs_.erase(*place));
    if (choice <= 2) {
      const Duration delay = random_delay();
      lock.release(delay);
      job.delayed = delay == 1h;
      --job.deliveries;
      return;
    }
    const bool fails = choice <= 4;
    if (fails) lock.fail("no");
    job.delayed = fails && back_off_ == 1h;
    if (job.deliveries == max_deliveries) dead_.splice(dead_.end(), jobs_, *place);
    if (fails || choice > 6) return;
    lock.extend(100us);
    ASSERT_TRUE(eventually([&] { return counts_of(grid_, space_.name()) == counts(); }));
    EXPECT_ERROR(lock_lost, "", lock.complete());
  }

  void redrive() {
    EXPECT_EQ(grid_.redrive(space_.name()), dead_.size());
    for (const Job& job : std::exchange(dead_, std::list<Job>()))
      jobs_.push_back({job.id, job.lane});
  }

  Counts counts() const {
    Counts counts;
    for (const Job& job : jobs_)
      ++(job.lock ? counts.locked : job.delayed ? counts.delayed : counts.ready);
    return counts;
  }

  const Grid& grid_;
  Random random_;
  bool one_shard_;
  Duration back_off_;
  Space space_;
  LockBrowser locker_ = space_.lock_browser();
  std::list<Job> jobs_;
  std::list<Job> dead_;
  Id last_id_ = 0;
};

CONTRACT_SUITE(QueueModel);

TEST_P(QueueModel, AgreesOnWhatIsAvailableCountedAndDead) {
  for (int number = 0; number < 2; ++number) {
    QueueTrial trial(grid, number, GetParam().one_shard);
    for (int step = 1; step <= 400 && !HasFailure(); ++step) {
      trial.step();
      if (step % 20 == 0) trial.compare_contents();
    }
  }
}

}  // namespace
}  // namespace tuplegrid::test
