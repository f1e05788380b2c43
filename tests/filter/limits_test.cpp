#include <fmt/format.h>

#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

constexpr std::size_t max_filter_bytes = 256 * 1024;

// Terms made of the pattern and the numbers from 0 up.
std::string series(std::string_view pattern, std::string_view separator, int count) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    if (number > 0) text += separator;
    text += fmt::format(fmt::runtime(pattern), number);
  }
  return text;
}

std::string nested(std::string_view opening, std::string_view core, std::string_view closing,
                   int levels) {
  return fmt::format("{}{}{}", series(opening, "", levels), core, series(closing, "", levels));
}

class Limits : public testing::Test {
 protected:
  Sample numbers_{"x INT, y INT", {{-1, 0}, {9'999, 9'999}, {nullptr, 1}}};
};

TEST_F(Limits, AllowAFilterOf256KiB) {
  std::string filter = "x < 0";
  filter.resize(max_filter_bytes, ' ');
  EXPECT_EQ(numbers_.matching(filter), Matches{0});
  EXPECT_TRUE(says(numbers_.refusal(filter + ' '), "too_large: a filter of 262145 bytes"));
}

TEST_F(Limits, Allow10000ValuesInAList) {
  const std::string list = series("{}", ",", 10'000);
  EXPECT_EQ(numbers_.matching("x IN (" + list + ")"), Matches{1});
  EXPECT_EQ(numbers_.matching("x NOT IN (" + list + ")"), Matches{0});
  EXPECT_EQ(numbers_.matching("x + 1 IN (" + list + ")"), Matches{0});
  EXPECT_EQ(numbers_.matching("(x, y) IN (" + series("({0},{0})", ",", 10'000) + ")"), Matches{1});
  EXPECT_EQ(numbers_.matching(
                {"x IN (" + series("?", ",", 10'000) + ")", std::vector<Value>(10'000, Value(-1))}),
            Matches{0});
  const std::string refusal = numbers_.refusal("x IN (" + list + ",0)");
  EXPECT_TRUE(says(refusal, "too_large"));
  EXPECT_TRUE(says(refusal, "10001 values"));
}

TEST_F(Limits, Allow64LevelsOfAnyBrackets) {
  EXPECT_EQ(numbers_.matching(nested("(", "x < 0", ")", 64)), Matches{0});
  EXPECT_EQ(numbers_.matching(nested("x = 5 OR y + 0 >= 0 AND NOT (", "x < 0", ")", 64)),
            Matches{0});
  EXPECT_EQ(numbers_.matching(nested("ABS(", "x", ")", 64) + " = 1"), Matches{0});
  EXPECT_EQ(numbers_.matching(nested("1 + 1 * (", "x", ")", 64) + " = 63"), Matches{0});
  EXPECT_EQ(numbers_.matching(nested("CASE 1 WHEN 0 THEN 0 WHEN 1 THEN FALSE OR TRUE AND NOT 1 NOT "
                                     "BETWEEN 0 AND 0 + 1 * COALESCE(NULL, ",
                                     "x < 0", ") END", 64)),
            Matches{0});
  EXPECT_EQ(numbers_.boxes("x = " + nested("1 + (", "0", ")", 64)), "[x = 64]");
  EXPECT_TRUE(says(numbers_.refusal(nested("(", "x", ")", 65)),
                   "too_large: in the filter at character 65"));
  EXPECT_TRUE(says(numbers_.refusal(nested("CASE WHEN ", "x", " THEN 1 END", 65)), "too_large"));
}

TEST_F(Limits, AllowLongChains) {
  EXPECT_EQ(numbers_.matching(series("x={}", " OR ", 20'000)), Matches{1});
  EXPECT_EQ(numbers_.matching(series("x<>{}", " AND ", 18'000)), Matches{0});
  EXPECT_EQ(numbers_.matching(series("x={0} AND y={0}", " OR ", 10'000)), Matches{1});
  EXPECT_EQ(numbers_.matching(series("(x<>{0} OR y<{0})", " AND ", 10'000)), Matches{0});
  EXPECT_EQ(numbers_.matching(series("x+0={}", " OR ", 10'000)), Matches{1});
  EXPECT_EQ(numbers_.matching("(" + series("x={}", " OR ", 10'000) + ") IS NULL"), Matches{2});
  EXPECT_EQ(numbers_.matching(series("x", "-", 5'000) + " = 4998"), Matches{0});
  EXPECT_EQ(numbers_.matching("COALESCE(" + series("x", ",", 5'000) + ", y) = 1"), Matches{2});
  EXPECT_EQ(numbers_.matching("x" + series("+1", "", 100'000) + " = 99999"), Matches{0});
  EXPECT_EQ(numbers_.matching("CASE x" + series(" WHEN {0} THEN {0}", "", 10'000) + " END = y"),
            Matches{1});
  EXPECT_EQ(numbers_.matching(series("x", "||", 200) + " = '" + series("-1", "", 200) + "'"),
            Matches{0});
  EXPECT_EQ(numbers_.matching(series("NOT", " ", 50'001) + " x > 0"), Matches{0});
  EXPECT_EQ(numbers_.matching(series("-", " ", 50'001) + "x > 0"), Matches{0});
}

TEST_F(Limits, AllowAnyTestAfterAnyNumberOfConstants) {
  Sample words("x INT, s TEXT", {{1, "abc"}, {2, "xyz"}});
  const std::string tests[] = {"s LIKE '%b%'", "s REGEXP 'b'",
                               "x - 1 IN (" + series("-{}", ",", 200) + ")",
                               nested("ABS(", "x", ")", 20) + " = 1"};
  for (const std::string& test : tests) {
    for (const int count : {1, 15, 16, 17, 40, 600}) {
      const std::string cases = series("WHEN x = -{} THEN FALSE", " ", count);
      EXPECT_EQ(words.matching(fmt::format("CASE {} ELSE {} END", cases, test)), Matches{0});
    }
  }
}

TEST_F(Limits, AllowAFilterOnTheLastOf1000Fields) {
  std::vector<Value> row(1000, Value(1));
  Sample wide(series("f{} INT", ",", 1000), {row});
  EXPECT_EQ(wide.matching("f999 = 1 AND f998 + f0 = 2"), Matches{0});
  EXPECT_EQ(wide.matching("(" + series("f{}", ",", 1000) + ") = (" + series("1", ",", 1000) + ")"),
            Matches{0});
}

class CostlyFilter : public testing::Test {
 protected:
  std::string outcome(const Filter& filter) {
    const auto predicate = long_text_.compile(filter);
    return error_of([&] { predicate->matches(long_text_.rows()[0]); });
  }

  Sample long_text_{"body TEXT", {{std::string(1 << 20, 'a')}}};
};

TEST_F(CostlyFilter, IsNotOneThatWouldOnlyMakeABacktrackerSlow) {
  EXPECT_EQ(long_text_.matching({"body LIKE ?", series("%a", "", 1000) + "%b%"}), Matches{});
  EXPECT_EQ(long_text_.matching({"body LIKE ?", "%" + std::string(100'000, 'a') + "b%"}),
            Matches{});
  EXPECT_EQ(long_text_.matching("body REGEXP '(a+)+b'"), Matches{});
}

TEST_F(CostlyFilter, IsNotOneWithADozenOrdinaryOperations) {
  EXPECT_EQ(long_text_.matching(series("LOWER(body) LIKE '%{}%'", " OR ", 12)), Matches{});
  EXPECT_EQ(long_text_.matching(series("body LIKE '%{}%'", " OR ", 100)), Matches{});
  EXPECT_EQ(long_text_.matching("body REGEXP '^\\pL+$'"), Matches{0});
}

TEST_F(CostlyFilter, FailsInsteadOfRunningOnOrFillingMemory) {
  for (const std::string& filter : {
           "body LIKE '%" + std::string(10'000, '_') + "b%'",
           std::string("body REGEXP '[ab]{900}c'"),
           series("UPPER(body) = '{}'", " OR ", 30),
           series("body", "||", 200) + " = ''",
           series("body > body", " OR ", 400),
           "'' IN (" + series("body", ",", 100) + ")",
           nested("NULLIF(", "body", ", 'x')", 60) + " || body || body || body = '' OR " +
               nested("NULLIF(", "body", ", 'y')", 60) + " = ''",
           "body" + series(" -> 0", "", 100) + " IS NULL",
           "TRIM('bcdefghijklmnopqrstuvwxyz0123456789BCDEFGHIJKLMNOPQRSTUVWXYZ.,:a' FROM body || "
           "body) = ''" +
               std::string(),
       }) {
    EXPECT_TRUE(
        says(outcome(filter), "filter_failed: the filter failed on an entry: it is too costly"))
        << filter.substr(0, 60);
  }
  EXPECT_TRUE(says(outcome("'a' REGEXP body"), "past this filter's limit"));
}

TEST_F(CostlyFilter, IsRefusedIfItsConstantsAre) {
  EXPECT_TRUE(says(long_text_.refusal("body REGEXP '(\\pL{100}){10}'"), "pattern too large"));
  EXPECT_TRUE(
      says(long_text_.refusal("body REGEXP '[" + series("\\pL", "", 5'000) + "]'"), "too costly"));
  EXPECT_TRUE(says(
      long_text_.refusal({nested("UPPER(", "?", ")", 60) + " = body", std::string(1 << 20, 'a')}),
      "too costly"));
}

TEST_F(CostlyFilter, LeavesOpenWhatAnAllowanceDoesNotCover) {
  const auto predicate = long_text_.compile(series("UPPER(body) <> '{}'", " AND ", 10));
  const Row row = long_text_.rows()[0];
  EXPECT_EQ(predicate->matches_if_quick(row), std::nullopt);
  Matches positions;
  Allowance allowance(1'000'000);
  EXPECT_FALSE(predicate->select(long_text_.rows(), positions, allowance));
  EXPECT_EQ(positions, Matches{});
  EXPECT_TRUE(predicate->matches(row));
  EXPECT_EQ(long_text_.compile("UPPER(body) <> ''")->matches_if_quick(row), true);
}

}  // namespace
}  // namespace tuplegrid::engine
