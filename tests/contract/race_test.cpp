#include "tests/contract/contract.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(Races);

/// The ids that any thread received.
class Receipts {
 public:
  void add(const Ids& ids) {
    const std::lock_guard lock(mutex_);
    ids_.insert(ids_.end(), ids.begin(), ids.end());
    size_ = static_cast<Id>(ids_.size());
  }
  void add(const std::optional<Entry>& entry) {
    if (entry) add(Ids{id_of(entry)});
  }
  Id size() const { return size_; }

  /// With what the space still holds, they must be each of the ids 1 to `last` once.
  void expect_all(const Space& space, Id last) {
    EXPECT_GT(size(), 0);
    add(matching(space));
    EXPECT_EQ(size(), last);
    EXPECT_TRUE(sorted(ids_) == from_to(1, last));
  }

 private:
  std::mutex mutex_;
  Ids ids_;
  std::atomic<Id> size_ = 0;
};

TEST_P(Races, BetweenPutsAndTimeoutsLoseNoEntry) {
  constexpr Id count = 10'000;
  Receipts received;
  std::atomic<Id> next = 1;
  const auto end = Clock::now() + 2min;
  in_parallel(4, [&](int index) {
    Random random(index);
    Browser browser = items.take_browser();
    while (next <= count && Clock::now() < end) {
      if (index == 1) received.add(ids_of(browser.next_batch(64, 1ms)));
      if (index == 2) received.add(items.take_any({}, 1ms));
      if (index == 3) received.add(items.take(next.load(), 1ms));
      if (index != 0) continue;
      // The next puts come about when the takers' time runs out.
      items.get(0, 1us * random.between(500, 1300));
      fill(items, next, next + 39);
      next += 40;
    }
  });
  received.expect_all(items, count);
}

TEST_P(Races, BetweenPutsAndCloseLoseNoEntry) {
  constexpr Id count = 10'000;
  Receipts received;
  Random random;
  const Mailbox<Results> written;
  for (Id first = 1; first <= count; first += 40) {
    Browser browser = items.take_browser({"id >= ?", first});
    Background taker([&] {
      for (Ids ids; !(ids = ids_of(browser.next_batch(8))).empty();) received.add(ids);
    });
    Batch batch = items.batch();
    for (const Id id : from_to(first, first + 39)) batch.put(Item{id});
    batch.run(written);
    if (random.one_in(2)) items.get(0, 1us * random.between(0, 300));
    browser.close();
    taker.join();
    written.next();
  }
  received.expect_all(items, count);
}

/// Eight sessions with overlapping filters drain a space while half of it is still being put.
void expect_one_consumer_an_entry(
    Deployment& deployment, const Space& items,
    const std::function<void(const Space&, const Filter&, Random&,
                             const std::function<bool(Ids)>&)>& consume) {
  constexpr Id count = 20'000;
  const Lines filters = {"",
                         "size % 2 = 0",
                         "size % 3 <> 0",
                         "size > 5000",
                         "size <= 15000",
                         "size BETWEEN 2000 AND 18000",
                         "size > 5000",
                         "size < 9000 OR size > 11000"};
  Receipts received;
  fill(items, 1, count / 2);
  const auto end = Clock::now() + 2min;
  in_parallel(9, [&](int index) {
    if (index == 8) {
      for (Id first = count / 2 + 1; first <= count; first += 200) fill(items, first, first + 199);
      return;
    }
    const Grid session = deployment.connect();
    Random random(index);
    consume(session.space("items"), filters[index], random, [&](const Ids& ids) {
      received.add(ids);
      return received.size() < count && Clock::now() < end;
    });
  });
  EXPECT_EQ(items.count(), 0U);
  received.expect_all(items, count);
}

TEST_P(Races, BetweenTakeBrowsersGiveEachEntryToOne) {
  expect_one_consumer_an_entry(
      *deployment, items,
      [](const Space& space, const Filter& filter, Random& random, auto& report) {
        Browser browser = space.take_browser(filter, {.order_by = random.one_in(3) ? "size" : ""});
        while (report(ids_of(browser.next_batch(random.between(1, 50), moment)))) continue;
      });
}

TEST_P(Races, BetweenLockBrowsersGiveEachEntryToOne) {
  expect_one_consumer_an_entry(
      *deployment, items,
      [](const Space& space, const Filter& filter, Random& random, auto& report) {
        LockBrowser browser = space.lock_browser(filter);
        Ids ids;
        do {
          std::vector<Lock> locks = browser.next_batch(random.between(1, 50), moment);
          ids = ids_of(locks);
          Batch batch = space.batch();
          for (Lock& lock : locks) batch.complete(std::move(lock));
          run_all(batch);
        } while (report(ids));
      });
}

}  // namespace
}  // namespace tuplegrid::test
