#include "tests/simulator/workloads.h"

namespace tuplegrid::simulator {
namespace {

/// Numbered things, each of which must end up in just one place if it was made.
class Inventory : public SpaceWorkload {
 public:
  using SpaceWorkload::SpaceWorkload;

 protected:
  struct Item {
    Fate made = Fate::unknown;
    unsigned found = 0;
  };

  void make(User& user, const std::function<void(std::int64_t)>& call) {
    const std::int64_t id = std::ssize(items_);
    items_.emplace_back();
    const Fate fate = user.attempt([&] { call(id); });
    items_[id].made = fate;
    world_.trace("item {}: fate {}", id, static_cast<int>(fate));
  }

  void hire_producer(const std::string& name) {
    simulation_.hire_worker([this, name](User& user) {
      const Space space = user.open(name);
      while (user.goes_on()) make(user, [&](std::int64_t id) { space.put({{"value", id}}); });
    });
  }

  void find(const Entry& entry) {
    const std::int64_t id = number(entry, "value");
    world_.trace("item {} is found", id);
    require(++items_.at(id).found == 1, "item {} is there twice", id);
  }

  void check_items(std::size_t may_be_missing) {
    for (std::size_t id = 0; id < items_.size(); ++id) {
      const Item& item = items_[id];
      require(item.made != Fate::not_done || item.found == 0, "item {} was refused, yet is there",
              id);
      if (item.made == Fate::done && item.found == 0)
        require(may_be_missing-- > 0, "item {} is lost", id);
    }
  }

 private:
  std::vector<Item> items_;
};

class Takes final : public Inventory {
 public:
  using Inventory::Inventory;

  void begin(User& founder) override {
    create(founder, "takes", "value INTEGER");
    for (int count = 0; count < 2; ++count) {
      hire_producer("takes");
      if (count == 0 || world_.one_in(2))
        simulation_.hire_worker([this](User& user) { consume(user); });
    }
  }

  void check(User& auditor) override {
    Browser rest = auditor.open("takes").take_browser();
    for (const Entry& entry : rest.next_batch(net::max_delivery, no_wait)) find(entry);
    require(read_all(auditor, "takes").empty(), "an entry can't be taken");
    check_items(in_doubt_);
    note_check("takes");
  }

 private:
  void consume(User& user) {
    const Space space = user.open("takes");
    std::optional<Browser> browser;
    user.insist(
        [&] { browser = space.take_browser({}, {.order_by = world_.one_of({"", "value"})}); });
    while (user.goes_on()) {
      const std::size_t limit = world_.one_of({1, 3});
      const Fate fate = user.attempt([&] {
        for (const Entry& entry : browser->next_batch(limit, 500ms)) find(entry);
      });
      if (fate == Fate::unknown) in_doubt_ += 3;
    }
    // A loss that came with some entries is told by the next call.
    const Fate fate = user.attempt([&] {
      if (const std::optional<Entry> entry = browser->next(no_wait)) find(*entry);
    });
    if (fate == Fate::unknown) in_doubt_ += 3;
  }

  std::size_t in_doubt_ = 0;
};

class Jobs final : public Inventory {
 public:
  using Inventory::Inventory;

  void begin(User& founder) override {
    create(founder, "jobs", "value INTEGER",
           {.max_deliveries = 2, .dead_letter = "dead", .back_off = 50ms});
    create(founder, "results", "value INTEGER");
    hire_producer("jobs");
    for (int count = 0; count < 2; ++count)
      simulation_.hire_worker([this](User& user) { work(user); });
  }

  void check(User& auditor) override {
    const Space jobs = auditor.open("jobs");
    const Space results = auditor.open("results");
    LockBrowser rest = jobs.lock_browser();
    while (jobs.count() > 0) {
      if (std::optional<Lock> job = rest.next(500ms)) complete(auditor, results, *job);
    }
    std::set<std::int64_t> found;
    for (const Entry& entry : read_all(auditor, "results"))
      find(entry), found.insert(number(entry, "value"));
    require(std::ranges::includes(found, completed_), "a completed job has no result");
    for (const Entry& entry : read_all(auditor, "dead")) find(entry), world_.note("dead letter");
    check_items(0);
    note_check("jobs");
  }

 private:
  void work(User& user) {
    const Space jobs = user.open("jobs");
    const Space results = user.open("results");
    BrowserOptions options;
    if (world_.one_in(3)) options.lease = 500ms;
    std::optional<LockBrowser> browser;
    user.insist([&] { browser = jobs.lock_browser({}, options); });
    while (user.goes_on()) {
      const std::set<std::int64_t> completed_before = completed_;
      std::optional<Lock> job;
      user.attempt([&] { job = browser->next(500ms); });
      if (!job) continue;
      require(!completed_before.contains(number(job->entry(), "value")),
              "a completed job came again");
      if (!user.goes_on()) break;
      world_.one_in(4) ? void(user.attempt([&] { job->fail("bad luck"); }))
                       : complete(user, results, *job);
    }
  }

  void complete(User& user, const Space& results, Lock& job) {
    const std::int64_t id = number(job.entry(), "value");
    const Fate fate = user.attempt([&] {
      Transaction transaction = user.grid().transaction();
      transaction.complete(job);
      transaction.put(results, {{"value", id}});
      transaction.commit();
    });
    if (fate == Fate::done) require(completed_.insert(id).second, "job {} was completed twice", id);
  }

  std::set<std::int64_t> completed_;
};

// Each transfer leaves a receipt, so the balances can be reckoned again.
class Bank final : public Inventory {
 public:
  using Inventory::Inventory;

  void begin(User& founder) override {
    create(founder, "even", key_and_value);
    create(founder, "odd", key_and_value);
    create(founder, "receipts", "value INTEGER PRIMARY KEY, payer INTEGER, payee INTEGER");
    for (int count = 0; count < 2; ++count) {
      simulation_.hire_worker([this](User& user) {
        const Books books(user);
        while (user.goes_on()) {
          if (world_.one_in(6)) user.attempt([&] { read_balances(user, books); });
          make(user, [&](std::int64_t id) { transfer(user, books, id); });
        }
      });
    }
  }

  void check(User& auditor) override {
    const Books books(auditor);
    Balances balances{};
    auditor.insist([&] { balances = read_balances(auditor, books); });
    for (const Entry& receipt : read_all(auditor, "receipts")) {
      find(receipt);
      balances.at(number(receipt, "payer")) += number(receipt, "value");
      balances.at(number(receipt, "payee")) -= number(receipt, "value");
    }
    require(balances == Balances(), "the balances are off by {}", fmt::join(balances, ", "));
    check_items(0);
    // A write would wait for a key that is still pinned.
    for (std::int64_t id = 0; id < accounts; ++id) auditor.insist([&] { books.of(id).take(id); });
    note_check("bank");
  }

 private:
  static constexpr std::int64_t accounts = 5;
  using Balances = std::array<std::int64_t, accounts>;

  struct Books {
    explicit Books(User& user)
        : even(user.open("even")), odd(user.open("odd")), receipts(user.open("receipts")) {}
    const Space& of(std::int64_t account) const { return account % 2 == 0 ? even : odd; }

    Space even;
    Space odd;
    Space receipts;
  };

  void transfer(User& user, const Books& books, std::int64_t amount) {
    const std::int64_t payer = world_.below(accounts);
    const std::int64_t payee = (payer + 1 + world_.below(accounts - 1)) % accounts;
    Transaction transaction = user.grid().transaction({.pessimistic = world_.one_in(3)});
    transaction.update(books.of(payer), payer, {.add = {{"value", -amount}}, .create = true});
    transaction.update(books.of(payee), payee, {.add = {{"value", amount}}, .create = true});
    transaction.put(books.receipts, {{"value", amount}, {"payer", payer}, {"payee", payee}});
    transaction.commit();
    world_.note("transfer");
  }

  Balances read_balances(const User& user, const Books& books) {
    Balances balances{};
    std::int64_t total = 0;
    Transaction transaction = user.grid().transaction();
    for (std::int64_t id = 0; id < accounts; ++id)
      total += balances[id] = number(transaction.get(books.of(id), id), "value");
    transaction.commit();
    require(total == 0, "the accounts add up to {}", total);
    return balances;
  }
};

}  // namespace

std::unique_ptr<Workload> takes(Simulation& simulation) {
  return std::make_unique<Takes>(simulation);
}
std::unique_ptr<Workload> jobs(Simulation& simulation) {
  return std::make_unique<Jobs>(simulation);
}
std::unique_ptr<Workload> bank(Simulation& simulation) {
  return std::make_unique<Bank>(simulation);
}

}  // namespace tuplegrid::simulator
