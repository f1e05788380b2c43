#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

class Boxes : public testing::Test {
 protected:
  std::string of(const Filter& filter) { return sample_.boxes(filter); }

 private:
  Sample sample_{"age INT, score DOUBLE, city TEXT, flag BOOLEAN, day DATE, seen TIMESTAMP"};
};

TEST_F(Boxes, HoldPlainComparisonsInTheOrderOfTheirColumns) {
  EXPECT_EQ(of({"city = ? AND 18 <= age AND age < 5 * 13", "O'Fallon"}),
            "[age >= 18 AND age < 65 AND city = 'O''Fallon']");
  EXPECT_EQ(of("age BETWEEN 1 AND 9 AND age <> 5 AND age <> 50"),
            "[age >= 1 AND age <= 9 AND age <> 5]");
  EXPECT_EQ(of("(age, city) = (1, 'a')"), "[age = 1 AND city = 'a']");
  EXPECT_EQ(of("age IN (3, 1, 3, NULL) OR age = 2"), "[age IN (1, 2, 3)]");
  EXPECT_EQ(of("age IS NULL AND city IS NOT NULL"), "[age IS NULL AND city IS NOT NULL]");
}

TEST_F(Boxes, HoldConstantsOfTheColumnsType) {
  EXPECT_EQ(of("age < 3.5 AND age > -3.5"), "[age >= -3 AND age <= 3]");
  EXPECT_EQ(of("age < 1e30"), "[age <= 9223372036854775807]");
  EXPECT_EQ(of("age <> 3.5"), "[age IS NOT NULL]");
  EXPECT_EQ(of("score > 9007199254740993"), "[score >= 9007199254740994]");
  EXPECT_EQ(of("day > '2024-02-28T12:00:00Z'"), "[day >= DATE '2024-02-29']");
  EXPECT_EQ(of("seen < '2024-01-01T01:00+01:00'"), "[seen < TIMESTAMP '2024-01-01T00:00:00Z']");
}

TEST_F(Boxes, AreDroppedWhenNothingCanMatch) {
  for (const char* filter :
       {"age = 3.5", "age > 3 AND age < 4", "age = 1 AND age = 2", "age = NULL", "1 = 2",
        "age IS NULL AND age > 0", "age > 9223372036854775807", "flag AND NOT flag", "city < ''",
        "age NOT IN (1, NULL)", "city > 'b' AND city < 'a'", "day = '2024-01-01T10:00Z'",
        "day > '9999-12-31T10:00Z'", "age % 2 = 0 AND FALSE"}) {
    EXPECT_EQ(of(filter), "") << filter;
  }
}

TEST_F(Boxes, AreExactForBooleans) {
  EXPECT_EQ(of("flag"), "[flag = TRUE]");
  EXPECT_EQ(of("NOT flag"), "[flag = FALSE]");
  EXPECT_EQ(of("flag IS TRUE"), "[flag = TRUE]");
  EXPECT_EQ(of("flag IS NOT TRUE"), "[flag IS NULL] [flag = FALSE]");
  EXPECT_EQ(of("(age > 1) IS FALSE"), "[age <= 1]");
}

TEST_F(Boxes, AreExactUnderNot) {
  EXPECT_EQ(of("NOT (age < 3 OR city = 'a')"), "[age >= 3 AND city <> 'a']");
  EXPECT_EQ(of("age NOT IN (2, 1)"), "[age NOT IN (1, 2)]");
  EXPECT_EQ(of("age NOT BETWEEN 1 AND 2"), "[age < 1] [age > 2]");
}

TEST_F(Boxes, AreExactForAnOrUnderAnAnd) {
  EXPECT_EQ(of("flag AND (age < 1 OR city = 'a')"),
            "[age < 1 AND flag = TRUE] [city = 'a' AND flag = TRUE]");
}

TEST_F(Boxes, HoldThePrefixOfALike) {
  EXPECT_EQ(of("city LIKE 'Os%'"), "[city >= 'Os' AND city < 'Ot']");
  EXPECT_EQ(of("city LIKE 'Os%o'"), "[city >= 'Os' AND city < 'Ot' …]");
  EXPECT_EQ(of("city LIKE 'Oslo'"), "[city = 'Oslo']");
  EXPECT_EQ(of("city LIKE '5!%%' ESCAPE '!'"), "[city >= '5%' AND city < '5&']");
  EXPECT_EQ(of("city NOT LIKE 'ÿ%'"), "[city < 'ÿ'] [city >= 'Ā']");
  EXPECT_EQ(of("city LIKE 'a\U0010FFFF%'"), "[city >= 'a\U0010FFFF' AND city < 'b']");
}

TEST_F(Boxes, NarrowWhatSqliteMustCheck) {
  EXPECT_EQ(of("age % 7 = 0"), "[TRUE …]");
  EXPECT_EQ(of("city = 'a' AND age % 7 = 0"), "[city = 'a' …]");
  EXPECT_EQ(of("age > score AND flag OR age = 1"), "[age = 1] [flag = TRUE …]");
}

TEST(Predicate, AppendsToThePositions) {
  Sample sample("x INT", {{1}, {2}, {3}});
  Allowance allowance = Allowance::full(0);
  Matches positions = {7};
  sample.compile("x > 2")->select(sample.rows(), positions, allowance);
  sample.compile("x % 2 = 0")->select(sample.rows(), positions, allowance);
  sample.compile("x % 2 = 0")->select({}, positions, allowance);
  EXPECT_EQ(positions, (Matches{7, 2, 1}));
}

TEST(Predicate, HasAnIdentityMadeOfTextAndParameters) {
  Sample sample("a TEXT, x INT");
  const auto identity = [&](const Filter& filter) { return sample.compile(filter)->identity(); };
  EXPECT_EQ(identity({"x / ? = 0", 2}), identity({"x / ? = 0", 2}));
  EXPECT_NE(identity({"x / ? = 0", 2}), identity({"x / ? = 0", 2.0}));
  EXPECT_NE(identity({"a IN (?, ?)", "ab", "c"}), identity({"a IN (?, ?)", "a", "bc"}));
}

TEST(Predicate, KeepsItsOwnConstantsWhenItSharesAStatement) {
  Sample sample("x INT", {{4}});
  const auto even = sample.compile("x % 2 = 0");
  const auto third = sample.compile("x % 3 = 0");
  EXPECT_TRUE(even->matches(sample.rows()[0]));
  EXPECT_FALSE(third->matches(sample.rows()[0]));
  EXPECT_TRUE(even->matches(sample.rows()[0]));
}

TEST(Predicate, OutlivesItsCompilerAndReadsRowsOfLaterSchemas) {
  const auto predicate = Sample("x INT").compile("x % 2 = 0 AND x > 0");
  const Sample later("x INT, added TEXT", {{2, "a"}, {3, "b"}});
  EXPECT_TRUE(predicate->matches(later.rows()[0]));
  EXPECT_FALSE(predicate->matches(later.rows()[1]));
}

TEST(Predicate, SeesNullInAFieldThatARowPredates) {
  Sample sample("x INT, added TEXT", {{1}, {2, "b"}});
  EXPECT_EQ(sample.matching("added IS NULL"), Matches{0});
  EXPECT_EQ(sample.matching("COALESCE(added, 'a') = 'a'"), Matches{0});
}

TEST(Predicate, FailsOnARowAndStaysUsable) {
  Sample sample("body TEXT", {{"[1]"}, {"not JSON"}});
  const auto predicate = sample.compile("body ->> 0 = 1");
  Allowance allowance = Allowance::full(0);
  Matches positions = {7};
  const char* const failure = "filter_failed: the filter failed on an entry: malformed JSON";
  EXPECT_EQ(error_of([&] { predicate->matches(sample.rows()[1]); }), failure);
  EXPECT_EQ(error_of([&] { predicate->select(sample.rows(), positions, allowance); }), failure);
  EXPECT_EQ(positions, Matches{7});
  EXPECT_TRUE(predicate->matches(sample.rows()[0]));
}

// Brackets send a filter the long way, through SQLite.
TEST_F(Boxes, OfPlainParametersAreThoseThatSqliteWouldFind) {
  const std::vector<std::pair<std::string, Value>> terms = {
      {"age", 3},   {"AGE", INT64_MAX}, {"age", 3.5},      {"score", -0.0}, {"score", 2},
      {"city", ""}, {"\"city\"", "é"},  {"city", nullptr}, {"flag", true}};
  for (const char* sign : {"=", "<", "<=", ">", ">=", "<>"}) {
    for (const auto& [first, one] : terms) {
      for (const auto& [second, other] : terms) {
        const std::string text = first + " >= ? and " + second + sign + "?";
        EXPECT_EQ(of({text, one, other}), of({"(" + text + ")", one, other})) << text;
      }
    }
  }
  EXPECT_EQ(of({"age = ? OR age = ?", 1, 2}), "[age IN (1, 2)]");
  EXPECT_EQ(of({"age = ? + 1", 1}), "[age = 2]");
  EXPECT_TRUE(says(error_of([&] { of({"age = ?", 1, 2}); }), "2 parameters"));
  EXPECT_TRUE(says(error_of([&] { of({"age = ? AND age = ?", 1}); }), "2 marks"));
  EXPECT_TRUE(says(error_of([&] { of({"city = ?", "\xff"}); }), "UTF-8"));
}

// An index passes over the rows outside the boxes, so a scan must not fail on them either.
TEST(Predicate, NeverFailsOnARowThatItsBoxesDecide) {
  Sample sample("json BOOLEAN, body TEXT", {{true, "[1]"}, {false, "not JSON"}});
  EXPECT_EQ(sample.matching("body ->> 0 = 1 AND json"), Matches{0});
  EXPECT_EQ(sample.matching("body ->> 0 = 1 OR NOT json"), (Matches{0, 1}));
  EXPECT_EQ(sample.matching("TRIM(body) LIKE '[%' AND body ->> 0 = 1"), Matches{0});
}

}  // namespace
}  // namespace tuplegrid::engine
