#include "tests/contract/contract.h"
#include "tests/contract/mirror.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(ListenerModel);

/// An event browser, with the events that the model says that each key still owes it.
class Follower {
 public:
  Follower(const Space& space, const Model& model, Condition condition, TimeScope scope)
      : condition_(std::move(condition)),
        scope_(scope),
        events_(space.event_browser(condition_.text, {.scope = scope})) {
    if (scope == TimeScope::new_entries) return;
    for (const Id id : model.matching(condition_)) {
      const Stored& stored = model.entries().at(id);
      owe({EventKind::initial, stored.item, stored.version});
    }
  }

  void expect(const Change& change) {
    if (scope_ == TimeScope::snapshot) return;
    const auto old =
        change.before && condition_.matches(*change.before) ? change.before : std::nullopt;
    if (change.after && condition_.matches(*change.after)) {
      owe({EventKind::put, *change.after, change.version, old});
    } else if (old && change.after) {
      owe({EventKind::leave, *change.after, change.version, old});
    } else if (old) {
      owe({EventKind::take, *old, change.version});
    }
  }

  void read(std::int64_t most) {
    SCOPED_TRACE(condition_.text);
    for (; most > 0 && !(synced_ && owed_.empty()); --most) {
      const Event event = events_.next(patience).value();
      if (event.kind == EventKind::synced) {
        ASSERT_FALSE(std::exchange(synced_, true));
        continue;
      }
      ASSERT_EQ(synced_, event.kind != EventKind::initial) << event;
      const Item item = item_of(event.entry);
      const auto owed = owed_.lower_bound({item.id, 0});
      ASSERT_TRUE(owed != owed_.end() && owed->first.first == item.id) << "unexpected " << event;
      const Expected expected = owed_.extract(owed).mapped();
      ASSERT_EQ(event.kind, expected.kind) << event;
      ASSERT_EQ(item, expected.item);
      ASSERT_EQ(event.version(), expected.version) << event;
      ASSERT_EQ(event.old ? std::optional(event.old->as<Item>()) : std::nullopt, expected.old);
    }
  }

  void read_to_end() {
    ASSERT_NO_FATAL_FAILURE(read(std::numeric_limits<std::int64_t>::max()));
    EXPECT_FALSE(events_.next(no_wait)) << condition_.text;
  }

 private:
  struct Expected {
    EventKind kind;
    Item item;
    Version version;
    std::optional<Item> old{};
  };

  void owe(const Expected& event) { owed_.emplace(std::pair(event.item.id, event.version), event); }

  Condition condition_;
  TimeScope scope_;
  EventBrowser events_;
  bool synced_ = false;
  std::map<std::pair<Id, Version>, Expected> owed_;
};

TEST_P(ListenerModel, AgreesWithEachKeysEventsAsListenersComeAndGo) {
  Random random;
  Model model;
  std::deque<Follower> followers;
  for (int round = 0; round < 100; ++round) {
    if (random.one_in(2)) {
      const auto scope = static_cast<TimeScope>(random.one_in(2) ? 0 : random.between(1, 2));
      followers.emplace_back(items, model, random_condition(random), scope);
    }
    for (const Change& change : model.churn(items, random, 60, random.between(1, 30))) {
      for (Follower& follower : followers) follower.expect(change);
    }
    for (Follower& follower : followers)
      ASSERT_NO_FATAL_FAILURE(follower.read(random.between(0, 10)));
    while (followers.size() > (round < 99 ? 8U : 0U)) {
      ASSERT_NO_FATAL_FAILURE(followers.front().read_to_end());
      followers.pop_front();
    }
  }
}

TEST_P(ListenerModel, AgreesWhileInitialValuesAreReadSlowlyUnderWrites) {
  constexpr Id last = 3000;
  const Space space = grid.create("indexed", item_fields, {.indexes = {{{"size"}}}});
  Random random;
  Model model;
  // Large entries, so that the initial values can't all be on their way at once.
  Batch batch = space.batch();
  std::vector<Item> large;
  for (const Id id : from_to(1, last))
    batch.put(large.emplace_back(Item{id, id % 20, std::string(2000, 'x')}));
  for (Id id = 0; const Result& result : run_all(batch)) model.put(large[id++], result.version);

  const Condition small{"size < 10", [](const Item& item) { return item.size && *item.size < 10; }};
  const Condition all{"", [](const Item&) { return true; }};
  std::deque<Follower> followers;
  followers.emplace_back(space, model, all, TimeScope::all);
  followers.emplace_back(space, model, small, TimeScope::all);
  followers.emplace_back(space, model, all, TimeScope::snapshot);
  for (int round = 0; round < 30; ++round) {
    for (const Change& change : model.churn(space, random, last + 500, 60)) {
      for (Follower& follower : followers) follower.expect(change);
    }
    for (Follower& follower : followers) ASSERT_NO_FATAL_FAILURE(follower.read(100));
  }
  for (Follower& follower : followers) follower.read_to_end();
}

TEST_P(ListenerModel, MirrorsTheFilterUnderConcurrentWriters) {
  Random random;
  for (int round = 0; round < 4; ++round) {
    Background writers([&] {
      in_parallel(2, [&](int index) {
        Random own(10 * (round + 1) + index);
        Model unused;
        for (int batch = 0; batch < 25; ++batch) unused.churn(items, own, 200, 30);
      });
    });
    const Condition condition = random_condition(random);
    SCOPED_TRACE(condition.text);
    const Mailbox<Event> heard;
    const Listener listener = items.listen(condition.text, heard);
    EventBrowser conflated = items.event_browser(condition.text, {.conflate = true});
    Mirror latest(true);
    while (writers.is_waiting(1ms)) {
      for (const Event& event : conflated.next_batch(5, no_wait)) latest.apply(event);
    }
    writers.join();
    EXPECT_TRUE(Mirror().catches_up(heard, items, condition.text));
    EXPECT_TRUE(latest.catches_up(conflated, items, condition.text));
  }
}

}  // namespace
}  // namespace tuplegrid::test
