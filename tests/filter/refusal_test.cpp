#include <cmath>

#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

class Refusal : public testing::Test {
 protected:
  void expect(const Filter& filter, int position, std::string_view hint) {
    SCOPED_TRACE(filter.text);
    const std::string message = people_.refusal(filter);
    EXPECT_TRUE(says(
        message, "invalid_filter: in the filter at character " + std::to_string(position) + ": "));
    EXPECT_TRUE(says(message, hint));
  }

  Sample people_{"city TEXT, age INTEGER, active BOOLEAN, born DATE, doc JSON, photo BLOB"};
};

TEST_F(Refusal, SuggestsTheNearestField) {
  expect("age > 1 AND ctiy = 'Oslo'", 13, "sample has no field ctiy; did you mean city?");
  expect("city = \"Oslo\"", 8, "text goes in single quotes: 'Oslo'");
  expect("city = ‘Oslo’", 8, "straight single quotes");
  expect("rowid = 1", 1, "no field rowid");
  expect("c1 = 1", 1, "no field c1");
}

TEST_F(Refusal, CountsCharactersNotBytes) { expect("city = 'Åå😀' OR x", 17, "no field x"); }

TEST_F(Refusal, MeetsAConstantOfTheWrongTypeWhereverItStands) {
  expect("age < 'abc'", 7, "age is INTEGER, but 'abc' is TEXT");
  expect("'abc' > age", 1, "age is INTEGER");
  expect("city = 5", 8, "single quotes");
  expect("age = TRUE", 7, "TRUE is BOOLEAN");
  expect("active = 'true'", 10, "without quotes");
  expect("photo = 'a'", 9, "X'0AFF'");
  expect("doc -> 'a' = 1", 14, "->>");
  expect("doc = 'word'", 7, "doc is JSON");
  expect("born > 2024", 8, "'2024-02-29'");
  expect("born > '2023-02-29'", 8, "not a valid TIMESTAMP");
  expect("city > DATE '2024-01-01'", 8, "CAST");
  expect("age LIKE '1%'", 1, "LIKE takes text");
  expect({"age = ?", "abc"}, 7, "the parameter is TEXT");
  expect("FALSE AND NOT (age IN (1, 'x'))", 27, "age is INTEGER");
  expect("CASE WHEN (age) BETWEEN 1 AND 'x' THEN 1 END", 31, "is INTEGER");
  expect("CASE age WHEN 'x' THEN 1 END", 15, "age is INTEGER");
  expect("(city, age) = ('a', 'b')", 21, "age is INTEGER");
  expect("age = UPPER('x')", 7, "age is INTEGER");
  expect("age = '[\"x\"]' ->> 0", 1, "constant of type TEXT");
  expect("COALESCE(age, 'none') = 1", 15, "age is INTEGER");
}

TEST_F(Refusal, SparesABooleanComparedWithNumbers) {
  EXPECT_EQ(people_.boxes("active BETWEEN 1 AND 2"), "[active = TRUE]");
}

TEST_F(Refusal, MeetsWhatSqliteWouldAnswerWrongly) {
  expect("born + 1 > born", 1, "no date arithmetic");
  expect("CAST(born AS INTEGER) = 2024", 6, "can't become INTEGER");
  expect("CAST(age AS DATE) = born", 6, "can't become DATE");
  expect("CAST('abc' AS INTEGER) = age", 6, "not a valid INTEGER");
  expect("born = 'a' || 'b'", 1, "not a valid TIMESTAMP");
  expect("born = DATE '2024-01-01 10:00'", 13, "not a valid DATE");
  expect("city + 1 = 1", 1, "arithmetic takes numbers");
  expect("city", 1, "not a condition");
  expect("1 < age < 5", 9, "can't be chained");
}

TEST_F(Refusal, MeetsAnythingButOneCondition) {
  expect("age IN (SELECT 1)", 9, "subquery");
  expect("EXISTS (SELECT 1)", 9, "subquery");
  expect("age = (VALUES (1))", 8, "subquery");
  expect("age = 1; DROP TABLE t", 8, "second statement");
  expect("age = 1 UNION SELECT 1", 9, "can't follow the condition");
  expect("age = 1 LIMIT 0", 9, "can't follow the condition");
  expect("age = 1) OR (1", 8, "closes nothing");
  expect("WHERE age = 1", 1, "only the condition");
  expect("city = 'a' COLLATE NOCASE", 12, "LOWER");
}

TEST_F(Refusal, MeetsWhatChangesWhileTheEntryDoesNot) {
  expect("random() > 0", 1, "pass the value as a parameter");
  expect("born < CURRENT_DATE", 8, "pass the value as a parameter");
  expect("born < now()", 8, "pass the value as a parameter");
  expect("born < date('now')", 8, "pass the value as a parameter");
  expect("sqlite_version() = ''", 1, "there is no function sqlite_version");
  expect("keep()", 1, "there is no function keep");
}

TEST_F(Refusal, PointsAtBrokenSyntax) {
  expect("age >", 6, "expected a field or a value but found the end");
  expect("age = 1 AND AND", 13, "found AND");
  expect("age = 1 city = 'a'", 9, "expected AND, OR or the end");
  expect("(age = 1", 1, "never closed");
  expect("city = 'Oslo", 8, "never closed");
  expect("age = 1 /* why", 9, "never closed");
  expect("age = 1 && active", 9, "write AND");
  expect("age = 12abc", 7, "not a number");
  expect("photo = X'0'", 9, "pairs of hexadecimal digits");
  expect("ABS(age, 1) = 1", 8, "expected ')'");
  expect("(age, city) = (1, 'a', 2)", 15, "a row of 2 values");
  expect("(age, city) = 1", 15, "a row of 2 values");
  expect("age = (1, 2)", 7, "another row");
  expect("EXTRACT(WEEK FROM born) = 1", 9, "YEAR, MONTH");
  expect("CAST(age AS DECIMAL) = 1", 13, "DECIMAL is not supported");
}

TEST_F(Refusal, MeetsABadPattern) {
  expect("city REGEXP '('", 13, "bad REGEXP");
  expect("city LIKE 'a' ESCAPE 'ab'", 22, "exactly one character");
  expect("city LIKE 'a!' ESCAPE '!'", 23, "ends with its ESCAPE");
}

TEST_F(Refusal, MeetsBadParameters) {
  expect({"age = ? OR age = ?", 1}, 18, "2 marks and 1 parameter");
  expect({"age = ?", 1, 2}, 8, "1 mark and 2 parameters");
  expect({"", 1}, 1, "0 marks and 1 parameter");
  expect({"age = ?", std::nan("")}, 7, "parameter 1 is NaN");
  expect({"city = ?", "\xFF"}, 8, "parameter 1 is not valid UTF-8");
  expect({"doc = ?", Json{"{"}}, 7, "parameter 1 is not valid JSON");
  expect({"born = ?", Date::max()}, 8, "not in the years");
  expect({"age = ?1", 1}, 7, "with no number");
  expect("age = :age", 7, "a parameter is written ?");
}

TEST_F(Refusal, MeetsBytesThatAreNotText) {
  expect(std::string("age = 1\0 OR 1", 13), 8, "NUL");
  expect("city = 'é\xFF'", 10, "not valid UTF-8");
}

TEST_F(Refusal, ShowsControlCharactersHarmlessly) {
  expect("age = '\x1B[2J\xC2\x9B'", 7, "'\\x1b[2J\\x9b'");
}

}  // namespace
}  // namespace tuplegrid::engine
