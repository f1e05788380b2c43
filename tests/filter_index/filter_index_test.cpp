#include "browser/filter_index.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <random>
#include <tuple>

#include "tests/filter_index/readings.h"

namespace tuplegrid::browser {
namespace {

using engine::Row;

constexpr std::int64_t lowest_integer = std::numeric_limits<std::int64_t>::min();

/// A subscriber's number, whether the old and the new row match, and whether the filter failed.
using Finding = std::tuple<std::uintptr_t, bool, bool, bool>;
using Findings = std::vector<Finding>;

class FilterIndexTest : public testing::Test {
 protected:
  FilterIndex::Subscription subscribe(std::uintptr_t number,
                                      std::shared_ptr<const engine::Predicate> predicate) {
    // The index never follows these pointers.
    return index_.subscribe(std::move(predicate), reinterpret_cast<Subscriber*>(number));
  }

  FilterIndex::Subscription subscribe(std::uintptr_t number, const Filter& filter) {
    return subscribe(number, compiler_.compile(filter));
  }

  Row row(const Reading& reading) { return reading.write(buffers_.emplace_back()); }

  Findings find(Row before, Row after) {
    std::vector<FilterIndex::Match> matches;
    index_.prefetch(after);
    index_.find(before, after, matches);
    Findings findings;
    for (const FilterIndex::Match& match : matches) {
      findings.emplace_back(reinterpret_cast<std::uintptr_t>(match.subscriber), match.before,
                            match.after, match.failure != nullptr);
    }
    std::ranges::sort(findings);
    return findings;
  }

  engine::FilterCompiler compiler_{Reading::schema()};
  FilterIndex index_;
  std::vector<engine::Buffer> buffers_;
};

TEST_F(FilterIndexTest, TellsWhichOfTheTwoRowsMatch) {
  const auto subscription = subscribe(1, "kind = 'a' AND score > 5");
  const Row inside = row({.kind = "a", .score = 6.0});
  const Row outside = row({.kind = "a", .score = 5.0});
  EXPECT_EQ(find({}, inside), (Findings{{1, false, true, false}}));
  EXPECT_EQ(find(inside, {}), (Findings{{1, true, false, false}}));
  EXPECT_EQ(find(inside, outside), (Findings{{1, true, false, false}}));
  EXPECT_EQ(find(inside, inside), (Findings{{1, true, true, false}}));
  EXPECT_EQ(find(outside, outside), Findings{});
  EXPECT_EQ(find({}, {}), Findings{});
}

TEST_F(FilterIndexTest, ReportsASubscriberOnceThoughSeveralBranchesMatch) {
  const auto subscription = subscribe(1, "kind = 'a' OR level > 3 OR id IN (1, 2)");
  EXPECT_EQ(find(row({.id = 1, .kind = "a"}), row({.id = 2, .level = 4})),
            (Findings{{1, true, true, false}}));
}

TEST_F(FilterIndexTest, EqualFiltersShareOnePredicateUntilTheLastEnds) {
  auto first = subscribe(1, {"level = ?", 3});
  const auto twin = compiler_.compile({"level = ?", 3});
  const auto owners = twin.use_count();
  auto second = subscribe(2, twin);
  EXPECT_EQ(twin.use_count(), owners);

  first = {};
  EXPECT_EQ(find({}, row({.level = 3})), (Findings{{2, false, true, false}}));
  second = {};
  EXPECT_TRUE(index_.empty());
}

TEST_F(FilterIndexTest, AMovedSubscriptionLastsWithItsNewOwner) {
  auto kept = subscribe(1, "");
  {
    auto moved = subscribe(2, "");
    kept = FilterIndex::Subscription(std::move(moved));
  }
  EXPECT_EQ(find({}, row({})), (Findings{{2, false, true, false}}));
}

TEST_F(FilterIndexTest, AFailureOutlastsItsSubscription) {
  auto failing = subscribe(1, "ABS(count) > 1");
  std::vector<FilterIndex::Match> matches;
  index_.find({}, row({.count = lowest_integer}), matches);
  failing = {};
  ASSERT_EQ(matches.size(), 1);
  ASSERT_NE(matches[0].failure, nullptr);
  EXPECT_EQ(matches[0].failure->code(), ErrorCode::filter_failed);
}

TEST_F(FilterIndexTest, FindsFiltersThatComputeTheSameAsEachAloneWould) {
  const std::vector<Filter> family{"path ->> 'a' = 1",
                                   "path ->> 'a' = 1.0",
                                   "path ->> 'a' = '1'",
                                   "path ->> 'a' = 0",
                                   "path ->> 'a' = NULL",
                                   {"path ->> 'a' = ?", 2},
                                   {"path ->> ? = ?", "b", 2},
                                   "path ->> 'a' >= 1",
                                   "NOT path ->> 'a' = 1",
                                   "path ->> 'a' = 1 OR level = 3",
                                   "(path ->> 'a' = 1) IS NOT TRUE",
                                   "level = 3 AND path ->> 'a' = 1",
                                   "level = 3 AND path ->> 'a' = 2",
                                   "level > 3 AND path ->> 'a' = 2",
                                   "level >= 3 AND path ->> 'a' = 2",
                                   "level % 2 = 1 AND path ->> 'a' = 2",
                                   "level % 2 = 0",
                                   "level % 2 = 1",
                                   "-score = 0",
                                   "-score = 1"};
  std::vector<Row> rows{Row()};
  for (const char* json :
       {R"({"a":1})", R"({"a":1.0})", R"({"a":"1"})", R"({"a":2,"b":2})", R"({"a":-0.0})", "{}"}) {
    for (const int level : {3, 4})
      rows.push_back(row({.path = json, .level = level, .score = level - 4.0}));
  }
  std::map<std::uintptr_t, FilterIndex::Subscription> open;
  for (const Filter& filter : family) open.emplace(open.size(), subscribe(open.size(), filter));
  for (; !open.empty(); open.erase(open.begin())) {
    for (std::size_t at = 1; at < rows.size(); ++at) {
      Findings expected;
      for (const auto& [number, subscription] : open) {
        const auto predicate = compiler_.compile(family[number]);
        const bool before = rows[at - 1] && predicate->matches(rows[at - 1]);
        const bool after = predicate->matches(rows[at]);
        if (before || after) expected.emplace_back(number, before, after, false);
      }
      ASSERT_EQ(find(rows[at - 1], rows[at]), expected) << at;
    }
  }
  EXPECT_TRUE(index_.empty());
}

TEST_F(FilterIndexTest, FailsEachFilterOfAFamilyWhoseValueFails) {
  const auto first = subscribe(1, "ABS(count) = 1");
  const auto second = subscribe(2, "ABS(count) = 2");
  EXPECT_EQ(find({}, row({.count = lowest_integer})),
            (Findings{{1, false, false, true}, {2, false, false, true}}));
}

/// Draws values from `spread` choices a column, and filters on up to `columns` columns.
class Draws {
 public:
  Draws(unsigned seed, int spread, int columns)
      : random_(seed), spread_(spread), columns_(columns) {}

  int below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }

  Reading reading() {
    const auto field = [this](int column) { return below(10) == 0 ? Value() : value(column); };
    return {field(0), field(1), field(2), field(3), field(4), field(5), field(6)};
  }

  Filter filter() {
    Filter filter;
    for (int branch = below(4) == 0 ? below(3) : 0; branch >= 0; --branch) {
      for (int term = below(4); term >= 0; --term) {
        add_term(filter);
        if (term > 0) filter.text += " AND ";
      }
      if (branch > 0) filter.text += " OR ";
    }
    return filter;
  }

 private:
  static constexpr std::array names{"path", "score", "id", "kind", "level", "count", "valid"};
  static constexpr std::array places{2, 4, 0, 1, 3, 5, 6};

  Value value(int column) {
    const int choice = below(spread_) - spread_ / 2;
    switch (column) {
      case 1:
        return choice == 0 ? std::string() : std::to_string(choice);
      case 2:
        return fmt::format("{}/a/long/shared/prefix/{}", below(2), choice);
      case 4:
        return choice * (below(2) == 0 ? 0.5 : -0.5);
      case 5:
        return choice == 1 ? lowest_integer : choice;
      case 6:
        return choice > 0;
      default:
        return choice;
    }
  }

  void add_term(Filter& filter) {
    static constexpr std::array tests{"= ?",  "= ?",     "IN (?, ?, ?)", "IN (?, ?, ?, ?, ?, ?)",
                                      "< ?",  "<= ?",    "> ?",          "BETWEEN ? AND ?",
                                      ">= ?", "IS NULL", "<> ?",         "IS NOT NULL"};
    if (below(25) == 0) {
      filter.text += below(2) == 0 ? "ABS(count) > 1" : "level % 2 = 0";
      return;
    }
    const int choice = below(columns_);
    const std::string_view test = tests.at(below(tests.size()));
    filter.text += fmt::format("{} {}", names.at(choice), test);
    for (auto left = std::ranges::count(test, '?'); left > 0; --left) {
      filter.parameters.push_back(value(places.at(choice)));
    }
  }

  std::mt19937 random_;
  int spread_;
  int columns_;
};

class RandomFilters : public FilterIndexTest, public testing::WithParamInterface<unsigned> {
 protected:
  struct Follower {
    std::shared_ptr<const engine::Predicate> predicate;
    FilterIndex::Subscription subscription;
  };

  Findings check_every_filter(Row before, Row after) const {
    Findings findings;
    for (const auto& [number, follower] : followers_) {
      bool failed = false;
      const auto matches = [&, &predicate = *follower.predicate](Row candidate) {
        try {
          return candidate && predicate.matches(candidate);
        } catch (const Error&) {
          failed = true;
          return false;
        }
      };
      const bool matched_before = matches(before);
      const bool matches_after = matches(after);
      if (matched_before || matches_after || failed) {
        findings.emplace_back(number, matched_before, matches_after, failed);
      }
    }
    return findings;
  }

  std::map<std::uintptr_t, Follower> followers_;
};

TEST_P(RandomFilters, AreFoundAsByCheckingEachWhileTheyComeAndGo) {
  const unsigned seed = GetParam();
  SCOPED_TRACE(fmt::format("seed {}", seed));
  // Few columns make deep trees, and many make more layouts than the index keeps apart.
  Draws draws(seed, std::array{4, 30, 1000}[seed % 3], std::array{1, 2, 4, 7}[seed % 4]);
  const auto compare_on_a_write = [&] {
    const Row after = draws.below(8) == 0 ? Row() : row(draws.reading());
    const Row before =
        std::array{Row(), after, row(draws.reading()), row(draws.reading())}[draws.below(4)];
    ASSERT_EQ(find(before, after), check_every_filter(before, after));
  };

  constexpr int numbers = 4000;
  for (int step = 0; step < 2 * numbers; ++step) {
    const std::uintptr_t number = draws.below(numbers);
    const auto predicate = compiler_.compile(draws.filter());
    followers_[number] = {predicate, subscribe(number, predicate)};
    if (step % 100 == 0) {
      ASSERT_NO_FATAL_FAILURE(compare_on_a_write());
    }
  }
  while (!followers_.empty()) {
    const auto follower = followers_.lower_bound(draws.below(numbers));
    followers_.erase(follower == followers_.end() ? followers_.begin() : follower);
    if (followers_.size() % 50 == 0 || followers_.size() < 50) {
      ASSERT_NO_FATAL_FAILURE(compare_on_a_write());
    }
  }
  EXPECT_TRUE(index_.empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFilters, testing::Range(0U, 12U));

}  // namespace
}  // namespace tuplegrid::browser
