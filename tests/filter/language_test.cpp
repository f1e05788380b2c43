#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

class Language : public testing::Test {
 protected:
  void expect_true(std::initializer_list<const char*> conditions) { expect("TRUE", conditions); }
  void expect_false(std::initializer_list<const char*> conditions) { expect("FALSE", conditions); }
  void expect_unknown(std::initializer_list<const char*> conditions) {
    expect("UNKNOWN", conditions);
  }

  Sample person_{
      "name TEXT, age INTEGER, score DOUBLE, active BOOLEAN, born DATE, seen TIMESTAMP, doc JSON, "
      "photo BLOB, big INTEGER, nothing INTEGER, never TIMESTAMP",
      {{"Émile Zola", 30, 2.5, true, date("1994-02-28"), timestamp("2024-02-29T23:30:15.25Z"),
        Json{
            R"({"tags": ["a", "b"], "size": 7, "ok": true, "at": "2024-03-01T00:30:15.25+01:00"})"},
        Blob{std::string("\0\xFF", 2)}, 9'007'199'254'740'993}}};

 private:
  // A condition has one of three values, which its negation tells apart.
  void expect(const std::string& truth, std::initializer_list<const char*> conditions) {
    for (const std::string condition : conditions) {
      SCOPED_TRACE(condition);
      EXPECT_EQ(person_.matching(condition).size(), truth == "TRUE");
      EXPECT_EQ(person_.matching("NOT (" + condition + ")").size(), truth == "FALSE");
      EXPECT_EQ(
          person_.matching("CASE WHEN (" + condition + ") IS " + truth + " THEN 1 END").size(), 1);
    }
  }
};

TEST_F(Language, AnEmptyFilterMatchesEverything) {
  for (const char* filter : {"", " \n\t", "-- nothing"}) {
    EXPECT_EQ(person_.matching(filter), Matches{0});
    EXPECT_EQ(person_.boxes(filter), "[TRUE]");
  }
}

TEST_F(Language, HasComparisonsAndConnectives) {
  expect_true({"age = 30", "age == 30", "age <> 31", "age != 31", "age < 31", "30 <= age",
               "age BETWEEN 30 AND 31 AND active", "age NOT BETWEEN 31 AND 29", "age IN (1, 30)",
               "age NOT IN ()", "age = 1 AND age = 2 OR age = 30", "NOT NOT active", "AGE > score",
               "age /* years */ = 30 -- or so\n", "photo = X'00ff'", "age + 0 IN (30.0, 2)"});
  expect_false({"age = 30 AND (age = 1 OR age = 2)", "NOT age = 30", "age IN ()", "FALSE"});
}

TEST_F(Language, HasThreeValuedLogic) {
  expect_unknown({"nothing = 1", "age = NULL", "age <> NULL", "age IN (1, NULL)", "UNKNOWN",
                  "age + 0 IN (1, NULL)", "age BETWEEN 1 AND NULL", "nothing = 1 OR FALSE",
                  "name LIKE NULL", "nothing = nothing"});
  expect_true({"nothing = 1 OR TRUE", "nothing IS NULL", "age IS NOT NULL", "active IS TRUE",
               "active IS NOT FALSE", "nothing = 1 IS UNKNOWN", "(nothing = 1) IS NOT TRUE",
               "age > 40 IS FALSE", "nothing IS DISTINCT FROM 1", "age IS NOT DISTINCT FROM 30"});
  expect_false({"nothing = 1 AND FALSE", "age BETWEEN 31 AND NULL", "nothing IS 1"});
}

TEST_F(Language, HasSqlitesArithmetic) {
  expect_true({"7 / 2 = 3", "7 / 2.0 = 3.5", "age % 7 = 2", "1 + 2 * 3 - 4 = 3", "- -age = 30",
               "10 - 3 - 2 = 5", "1 / 0 IS NULL", "age / 0 IS NULL", "ABS(-score) = 2.5",
               "9223372036854775807 + 1 > 9223372036854775807", "-9223372036854775808 % 10 = -8"});
}

TEST_F(Language, ComparesIntegersAndDoublesExactly) {
  expect_true({"big > 9007199254740992.0", "big <> 9007199254740992.0", "age = 30.0", "age < 1e999",
               "big + 0 > 9007199254740992.0", "big + 0 NOT IN (9007199254740992.0, 1)"});
  Sample doubles("x DOUBLE", {{0x1p53}, {0x1p53 + 2}, {0x1p63}, {8.41e21}, {4.9e-324}});
  EXPECT_EQ(doubles.matching("x = 9007199254740993"), Matches{});
  EXPECT_EQ(doubles.matching("x BETWEEN 9007199254740993 AND 9223372036854775807"), Matches{1});
  EXPECT_EQ(doubles.matching("x IN (8.41e21, 4.9e-324)"), (Matches{3, 4}));
}

TEST_F(Language, KeepsEveryDigitInModAndRound) {
  expect_true({"MOD(big, 2) = 1", "MOD(-7, 3) = -1", "MOD(score, 2) = 0.5", "MOD(age, 0) IS NULL",
               "MOD(-9223372036854775808, -1) = 0", "ROUND(big) = big", "ROUND(score) = 3",
               "ROUND(-score) = -3", "ROUND(2.675, 2) = 2.68", "ROUND(9.96, 1) = 10",
               "ROUND(1250, -2) = 1300", "ROUND(999, -3) = 1000", "ROUND(999, -9) = 0",
               "ROUND(0.49999999999999994) = 0", "ROUND(1e300, 2) = 1e300", "ROUND(5e-324, 9) = 0",
               "ROUND(9223372036854775807, -1) > 9223372036854775807"});
}

TEST_F(Language, HasTheStandardTextFunctions) {
  expect_true({"UPPER(name) = 'ÉMILE ZOLA'",
               "LOWER(name) = 'émile zola'",
               "UPPER('@AZ[`az{ 0189~mé@AZ[`az{') = '@AZ[`AZ{ 0189~MÉ@AZ[`AZ{'",
               "LOWER('@AZ[`az{ 0189~MÉ@AZ[`az{') = '@az[`az{ 0189~mé@az[`az{'",
               "UPPER('straße ǆ') = 'STRASSE Ǆ'",
               "CHAR_LENGTH(name) = 10",
               "CHARACTER_LENGTH('') = 0",
               "OCTET_LENGTH(name) = 11",
               "LENGTH(photo) = 2",
               "POSITION('Zola' IN name) = 7",
               "POSITION('x' IN name) = 0",
               "POSITION('' IN name) = 1",
               "SUBSTRING(name FROM 7) = 'Zola'",
               "SUBSTRING(name FROM 1 FOR 2) = 'Ém'",
               "SUBSTRING(name, 2, 3) = 'mil'",
               "SUBSTRING(name FROM -1 FOR 3) = 'É'",
               "SUBSTRING(name FROM 99) = ''",
               "TRIM('  a ') = 'a'",
               "TRIM(LEADING FROM ' a ') = 'a '",
               "TRIM(TRAILING 'é' FROM 'éaéé') = 'éa'",
               "TRIM('x' FROM 'xxx') = ''",
               "TRIM(BOTH 'É' FROM name) = 'mile Zola'",
               "'it''s ' || age = 'it''s 30'",
               "active || ' ' || born = 'true 1994-02-28'"});
  expect_unknown({"UPPER(NULL) = ''", "name || NULL = name"});
}

TEST_F(Language, RespectsCaseAndOrdersTextByCodePoint) {
  expect_false({"name = 'émile zola'", "name LIKE '%zola'", "name REGEXP 'zola'"});
  expect_true({"name > 'z'", "'Z' < 'a'", "'\uFFFD' < '😀'"});
}

TEST_F(Language, HasLikeWithEscapeAndRegexp) {
  expect_true({"name LIKE '_mile%'", "name LIKE '%l_ %l_'", "name NOT LIKE '%l'",
               "'5%_' LIKE '_!%!_' ESCAPE '!'", "'a!' LIKE 'a!!' ESCAPE '!'",
               "'x%y' LIKE '%é%%' ESCAPE 'é'", "'a%' LIKE 'a' || '#%' ESCAPE '#'",
               "name REGEXP '^.mile\\s'", "name NOT REGEXP '^Z'", "name REGEXP name"});
  expect_false({"'5x' LIKE '5!%' ESCAPE '!'", "'ab' LIKE 'ab%b'", "'é' LIKE '__'"});
}

TEST_F(Language, HasCaseCoalesceAndNullif) {
  expect_true({"CASE WHEN age < 18 THEN 'child' WHEN active THEN 'member' END = 'member'",
               "CASE age WHEN 1 THEN 1 ELSE 2 END = 2", "CASE nothing WHEN NULL THEN 1 END IS NULL",
               "COALESCE(nothing, NULL, age) = 30", "NULLIF(age, 30) IS NULL",
               "NULLIF(age, 1) = 30"});
}

TEST_F(Language, CastsToEveryType) {
  expect_true({"CAST(score AS INTEGER) = 2", "CAST(age AS DOUBLE) / 4 = 7.5",
               "CAST(' 12 ' AS BIGINT) = 12", "CAST(score AS VARCHAR) = '2.5'",
               "CAST(age AS BOOLEAN) = TRUE", "CAST('FALSE' AS BOOLEAN) = FALSE",
               "CAST(seen AS DATE) = '2024-02-29'", "CAST(born AS TIMESTAMP) = born",
               "CAST(seen AS TEXT) = '2024-02-29T23:30:15.250000Z'", "CAST('a' AS BLOB) = X'61'",
               "CAST('[4]' AS JSON) ->> 0 = 4",
               "CAST(TIMESTAMP '1969-12-31 23:00' AS DATE) = '1969-12-31'"});
}

TEST_F(Language, CastsAValueThatDoesNotFitToNull) {
  expect_true({"CAST(name AS INTEGER) IS NULL", "CAST(name AS DATE) IS NULL",
               "CAST(name AS BOOLEAN) IS NULL", "CAST(score * 1e30 AS INTEGER) IS NULL",
               "CAST(photo AS TEXT) IS NULL", "CAST(name AS JSON) IS NULL"});
}

TEST_F(Language, HasRowValues) {
  expect_true({"(age, active) = (30, TRUE)", "(age, score) > (30, 2)", "(age, score) <> (30, 2)",
               "(age, born) IN ((1, '2000-01-01'), (30, '1994-02-28'))",
               "(age, score) BETWEEN (30, 2) AND (31, 0)", "(nothing, never) IS NULL",
               "(age, name) IS NOT NULL"});
  expect_false({"(age, nothing) IS NULL", "(age, nothing) IS NOT NULL", "(age, nothing) = (1, 1)"});
  expect_unknown({"(age, nothing) = (30, 1)", "(age, score) = (30, NULL)"});
}

TEST_F(Language, ComparesDatesAndTimestampsAsInstants) {
  expect_true({"seen = '2024-03-01T00:30:15.25+01:00'", "seen > '2024-03-01T00:00:00+01:00'",
               "seen > TIMESTAMP '2024-02-29 23:30:15'", "seen > DATE '2024-02-29'", "born < seen",
               "born = '1994-02-27T19:00:00-05:00'", "born < '1994-02-28T00:00:01Z'",
               "born IN ('2000-01-01', DATE '1994-02-28')", "seen > '2024' || '-02-29'",
               "seen BETWEEN '2024-02-29' AND '2024-03-01'", "seen = doc ->> 'at'"});
}

TEST_F(Language, KeepsADateADateInsideCoalesceAndCase) {
  expect_true({"COALESCE(never, seen) = '2024-03-01T00:30:15.25+01:00'",
               "COALESCE(never, '2024-03-01T00:00:00+01:00') < seen",
               "CASE WHEN active THEN born ELSE seen END = '1994-02-28T01:00:00+01:00'",
               "CASE born WHEN '1994-02-28T00:00Z' THEN TRUE END",
               "NULLIF(born, '1994-02-28') IS NULL",
               "CAST(COALESCE(born, '2000-01-01') AS TEXT) = '1994-02-28'"});
}

TEST_F(Language, ExtractsPartsInUtc) {
  expect_true({"EXTRACT(YEAR FROM born) = 1994", "EXTRACT(MONTH FROM seen) = 2",
               "EXTRACT(DAY FROM seen) = 29", "EXTRACT(HOUR FROM seen) = 23",
               "EXTRACT(MINUTE FROM seen) = 30", "EXTRACT(SECOND FROM seen) = 15.25",
               "EXTRACT(HOUR FROM TIMESTAMP '1900-01-01T03:00:00+01:00') = 2"});
}

TEST_F(Language, LooksInsideJson) {
  expect_true({"doc ->> 'size' = 7", "doc ->> '$.tags[1]' = 'b'", "doc -> 'tags' ->> 0 = 'a'",
               "doc -> 'size' = '7'", "doc ->> 'ok'", "doc ->> 'absent' IS NULL",
               "-doc ->> 'size' + 1 = -6", "'n' || doc ->> 'size' = 'n7'",
               "doc ->> 'size' LIKE '7'"});
}

TEST_F(Language, FindsAJsonMemberHoweverItsNameIsSpelt) {
  const std::string doc = R"('{"2024":5,"2fa":6,"a.b":7,"caf\u00e9":8,"a\/b":9,"q\"":10,"\t":11}')";
  for (const char* rest : {"'2024' = 5", "'2fa' = 6", "'a.b' = 7", "'café' = 8", "'$.café' = 8",
                           "'a/b' = 9", "'q\"' = 10", "'\t' = 11", "('2' || 'fa') = 6"}) {
    expect_true({(doc + " ->> " + rest).c_str()});
  }
}

TEST_F(Language, TakesParametersOfEveryType) {
  EXPECT_EQ(person_.matching({"name = ? AND age = ? AND score = ? AND active = ? AND born = ? AND "
                              "seen > ? AND doc -> 'tags' = ? AND photo > ? AND nothing IS ?",
                              "Émile Zola", 30, 2.5, true, date("1994-02-28"),
                              timestamp("2024-02-29T23:30:15Z"), Json{R"(["a","b"])"}, Blob{""},
                              nullptr}),
            Matches{0});
  EXPECT_EQ(person_.matching({"born = ? AND '?' = '?'", "1994-02-28"}), Matches{0});
  EXPECT_EQ(person_.matching({"name = ?", "' OR ''='"}), Matches{});
}

TEST(FieldNames, NeedNoQuotesWhereAKeywordCannotBeMeant) {
  Sample sample(
      "date DATE, timestamp TIMESTAMP, position INT, key TEXT, rank INT, minute INT, order INT, "
      "end INT, unknown INT, select INT, rowid INT, \"unit price\" INT, größe INT, \"null\" INT",
      {{date("2024-01-02"), timestamp("2024-01-02T03:04Z"), 2, "ab", 5, 4, 7, 8, 9, 10, 11, 12, 13,
        14}});
  for (const char* filter :
       {"date = DATE '2024-01-02'", "timestamp > TIMESTAMP '2024-01-02 03:00'",
        "POSITION('b' IN key) = position", "EXTRACT(MINUTE FROM timestamp) = minute",
        "position IN (2) AND rank < order", "CASE WHEN end = 8 THEN end END = 8", "unknown = 9",
        "(select = 10)", "rowid = 11", "\"UNIT PRICE\" = 12", "größe = 13", "\"null\" = 14"}) {
    EXPECT_EQ(sample.matching(filter), Matches{0}) << filter;
  }
}

TEST(Bag, IsFilteredByItsId) {
  EXPECT_EQ(Sample("x INT", {{5}, {5}, {5}}).matching("_id >= 1"), (Matches{1, 2}));
}

TEST(Null, PassesNoComparisonNorItsNegation) {
  Sample sample("f TEXT", {{"a"}, {"b"}, {nullptr}});
  EXPECT_EQ(sample.matching("f <> 'a'"), Matches{1});
  EXPECT_EQ(sample.matching("NOT (f = 'a')"), Matches{1});
  EXPECT_EQ(sample.matching("f = NULL"), Matches{});
  EXPECT_EQ(sample.matching("f NOT IN ('a', NULL)"), Matches{});
}

TEST(Zero, HasNoSign) {
  Sample sample("x DOUBLE", {{-5.0}, {-0.0}, {0.0}, {5.0}});
  EXPECT_EQ(sample.matching("x = 0"), (Matches{1, 2}));
  EXPECT_EQ(sample.matching("x < 0"), Matches{0});
  EXPECT_EQ(sample.matching("x > -0.0"), Matches{3});
  EXPECT_EQ(sample.matching("x NOT IN (-0.0, 0.0, 5)"), Matches{0});
}

TEST(Like, IsNoRegularExpression) {
  Sample sample("f TEXT", {{"a\nb"}, {"a.b"}, {"axb"}, {""}});
  EXPECT_EQ(sample.matching("f LIKE '%'"), (Matches{0, 1, 2, 3}));
  EXPECT_EQ(sample.matching("f LIKE 'a.b'"), Matches{1});
  EXPECT_EQ(sample.matching("f LIKE 'a_b'"), (Matches{0, 1, 2}));
}

TEST(Like, CountsCharactersAndRespectsCase) {
  Sample sample("f TEXT", {{"Émile"}, {"émile"}});
  EXPECT_EQ(sample.matching("f LIKE 'é%'"), Matches{1});
  EXPECT_EQ(sample.matching("f LIKE '_mile'"), (Matches{0, 1}));
  EXPECT_EQ(sample.matching("LOWER(f) = 'émile'"), (Matches{0, 1}));
}

TEST(Text, DoesNotEndAtANul) {
  const std::string text("a\0b", 3);
  Sample sample("f TEXT", {{text}, {"a"}});
  EXPECT_EQ(sample.matching({"f = ?", text}), Matches{0});
  EXPECT_EQ(sample.matching("UPPER(f) LIKE 'A_B' AND CHAR_LENGTH(f || f) = 6 AND f REGEXP 'b'"),
            Matches{0});
}

}  // namespace
}  // namespace tuplegrid::engine
