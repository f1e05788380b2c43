#include "tests/contract/mirror.h"
#include "tests/contract/model.h"

namespace tuplegrid::test {
namespace {

constexpr Id accounts = 8;
constexpr std::int64_t total = accounts * (accounts + 1) / 2;
constexpr int movers = 3;
constexpr int transfers = 60;

/// Runs the work in a transaction, and tells whether that committed.
bool attempt(const Grid& session, bool is_pessimistic,
             const std::function<void(Transaction&)>& work) {
  try {
    Transaction transaction = session.transaction({.pessimistic = is_pessimistic});
    work(transaction);
    transaction.commit();
    return true;
  } catch (const Error& error) {
    if (error.code() != (is_pessimistic ? ErrorCode::locked : ErrorCode::conflict)) throw;
    return false;
  }
}

/// Odd accounts are in one space, and even ones in another.
struct Bank {
  explicit Bank(Deployment& deployment) : session(deployment.connect({.lock_wait = 5ms})) {}

  const Space& space_of(Id account) const { return spaces[account % 2]; }

  /// Empty unless its transaction committed.
  std::optional<std::int64_t> audit(bool is_pessimistic) const {
    std::int64_t sum = 0;
    const bool committed = attempt(session, is_pessimistic, [&](Transaction& transaction) {
      for (const Id id : from_to(1, accounts))
        sum += *item_of(transaction.get(space_of(id), id)).size;
    });
    return committed ? std::optional(sum) : std::nullopt;
  }

  Grid session;
  std::array<Space, 2> spaces{session.space("items"), session.create("savings", item_fields)};
};

/// Tellers 0 to 2 move money, and 3 audits it. `is_pessimistic` says how.
void run_bank(Deployment& deployment, const std::function<bool(Random&)>& is_pessimistic) {
  const Bank bank(deployment);
  std::array<std::atomic<std::int64_t>, accounts + 1> expected{};
  for (const Id id : from_to(1, accounts)) bank.space_of(id).put(Item{id, expected[id] = id});
  EventBrowser events = bank.spaces[0].event_browser();
  std::atomic<int> finished = 0;
  in_parallel(movers + 1, [&](int teller) {
    Random random(teller);
    const Bank own(deployment);
    if (teller == movers) {
      while (finished < movers) EXPECT_EQ(own.audit(is_pessimistic(random)).value_or(total), total);
      return;
    }
    const std::shared_ptr<void> at_the_end(nullptr, [&](void*) { ++finished; });
    for (int done = 0; done < transfers;) {
      const Id from = random.between(1, accounts);
      const Id to = random.between(1, accounts);
      const std::int64_t amount = random.between(1, 9);
      const auto transfer = [&](Transaction& transaction) {
        const Item source = item_of(transaction.get(own.space_of(from), from));
        transaction.put(own.space_of(from), Item{from, *source.size - amount});
        transaction.update(own.space_of(to), to, {.add = {{"size", amount}}});
      };
      if (!attempt(own.session, is_pessimistic(random), transfer)) continue;
      expected[from] -= amount;
      expected[to] += amount;
      ++done;
    }
  });
  for (const bool locks : {false, true}) EXPECT_EQ(bank.audit(locks), total);
  for (const Id id : from_to(1, accounts)) {
    EXPECT_EQ(item_of(bank.space_of(id).get(id)).size, expected[id].load()) << id;
  }
  EXPECT_TRUE(Mirror().catches_up(events, bank.spaces[0]));
}

CONTRACT_SUITE(Transfers);

TEST_P(Transfers, KeepTheirTotalWhenOptimistic) {
  run_bank(*deployment, [](Random&) { return false; });
}

TEST_P(Transfers, KeepTheirTotalWhenPessimistic) {
  run_bank(*deployment, [](Random&) { return true; });
}

TEST_P(Transfers, KeepTheirTotalWhenMixed) {
  run_bank(*deployment, [](Random& random) { return random.one_in(2); });
}

}  // namespace
}  // namespace tuplegrid::test
