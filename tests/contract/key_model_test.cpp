#include "tests/contract/contract.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

CONTRACT_SUITE(KeyModel);

/// One random operation by key, with what should come of it.
struct Step {
  Id id = 0;
  std::optional<Item> entry{};
  bool writes = false;
};

/// Adds random operations to a batch, and applies them to a map of items.
class Planner {
 public:
  Step add_to(Batch& batch) {
    const Item fresh = random_.item(random_.between(1, 40));
    const Id id = fresh.id;
    std::optional<Item>& held = items_[id];
    const Item guess = held && random_.one_in(2) ? *held : random_.item(id);
    // The version is known only until this batch writes the key.
    const Version version = versions_[id] - (versions_[id] > 0 && random_.one_in(3) ? 1 : 0);
    const bool same_version = held && version == versions_[id] && !written_.contains(id);

    switch (random_.between(0, 8)) {
      case 0:
        batch.put(fresh);
        return put_if(true, fresh);
      case 1:
        batch.put_if_absent(fresh);
        return put_if(!held, fresh);
      case 2:
        batch.compare_and_put(version, fresh);
        return put_if(same_version, fresh);
      case 3:
        batch.compare_and_put(guess, fresh);
        return put_if(held == guess, fresh);
      case 4:
        batch.take(id);
        return take_if(held.has_value(), id);
      case 5:
        batch.compare_and_take(id, version);
        return take_if(same_version, id);
      case 6:
        batch.compare_and_take(guess);
        return take_if(held == guess, id);
      case 7:
        return update(batch, fresh);
      default:
        batch.get(id);
        return {id, held};
    }
  }

  void check(const Step& step, const Result& result) {
    ASSERT_EQ(result.entry ? std::optional(item_of(result.entry)) : std::nullopt, step.entry);
    ASSERT_EQ(result.version != 0, step.writes) << "on key " << step.id;
    if (step.writes) {
      ASSERT_GT(result.version, std::exchange(versions_[step.id], result.version));
    } else if (result.entry) {
      ASSERT_EQ(result.entry->version(), versions_[step.id]);
    }
    written_.clear();
  }

  int batch_size() { return static_cast<int>(random_.one_in(2) ? 1 : random_.between(2, 60)); }

 private:
  Step put_if(bool allowed, const Item& item) {
    if (!allowed) return {item.id};
    written_.insert(item.id);
    items_[item.id] = item;
    return {item.id, std::nullopt, true};
  }

  Step take_if(bool allowed, Id id) {
    if (!allowed) return {id};
    written_.insert(id);
    return {id, std::exchange(items_[id], std::nullopt), true};
  }

  Step update(Batch& batch, const Item& fresh) {
    const bool create = random_.one_in(2);
    batch.update(fresh.id, {{{"colour", fresh.colour}}, {{"size", 100}}, create});
    Item item = items_[fresh.id].value_or(Item{fresh.id});
    item.colour = fresh.colour;
    item.size = item.size.value_or(0) + 100;
    Step step = put_if(create || items_[fresh.id], item);
    step.entry = items_[fresh.id];
    return step;
  }

  Random random_;
  std::map<Id, std::optional<Item>> items_;
  std::map<Id, Version> versions_;
  std::set<Id> written_;
};

TEST_P(KeyModel, AgreesWithEveryResult) {
  Planner planner;
  Batch batch = items.batch();
  for (int round = 0; round < 300; ++round) {
    std::vector<Step> steps(planner.batch_size());
    for (Step& step : steps) step = planner.add_to(batch);
    const Results results = run_all(batch);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      ASSERT_NO_FATAL_FAILURE(planner.check(steps[at], results.at(at))) << "in round " << round;
    }
  }
}

}  // namespace
}  // namespace tuplegrid::test
