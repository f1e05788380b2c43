#pragma once

// What the random tests compare a grid with: a map of items, and filters as C++ functions.

#include "tests/contract/contract.h"

namespace tuplegrid::test {

/// Seeded by `--gtest_random_seed`, which a failure prints. One thread at a time.
class Random {
 public:
  explicit Random(int stream = 0);

  /// Both ends included.
  std::int64_t between(std::int64_t lowest, std::int64_t highest);
  bool one_in(int chances) { return between(1, chances) == 1; }

  /// Its values come from small ranges, so that they often tie, and are sometimes NULL.
  Item item(Id id);

 private:
  std::mt19937_64 engine_;
  testing::ScopedTrace trace_;
};

struct Condition {
  std::string text;
  /// Empty for UNKNOWN.
  std::function<std::optional<bool>(const Item&)> truth;

  bool matches(const Item& item) const { return truth(item).value_or(false); }
};

Condition random_condition(Random& random, int depth = 2);

struct Ordering {
  std::string text;
  std::function<bool(const Item&, const Item&)> ahead = [](auto&, auto&) { return false; };
};

Ordering random_ordering(Random& random);

struct Stored {
  Item item;
  Version version = 0;
  /// When its key got this entry. An update keeps it.
  std::uint64_t born = 0;
};

struct Change {
  std::optional<Item> before;
  std::optional<Item> after;
  Version version = 0;
};

/// What a space of items should hold.
class Model {
 public:
  const std::map<Id, Stored>& entries() const { return entries_; }
  std::optional<Item> find(Id id) const;
  Ids matching(const Condition& condition) const;

  Change put(const Item& item, Version version);
  Change take(Id id, Version version = 0);

  /// Puts a random item for each id, in the space and here.
  void fill(const Space& space, Random& random, Id first, Id last);

  /// Makes a batch of random puts and takes on the ids 1 to `last`, in the space and here.
  std::vector<Change> churn(const Space& space, Random& random, Id last, std::int64_t count,
                            const std::function<bool(Id)>& spared = {});

 private:
  std::map<Id, Stored> entries_;
  std::uint64_t births_ = 0;
};

}  // namespace tuplegrid::test
