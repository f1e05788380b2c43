// Random filters on random rows, against plain SQLite with the same rows in a real table.

#include <fmt/format.h>
#include <sqlite3.h>

#include <random>

#include "tests/filter/sample.h"

namespace tuplegrid::engine {
namespace {

using Words = std::vector<std::string>;

// The values of a column or of a constant. Instants are written in one form, so that SQLite can
// compare them as text, and `@` marks where a filter may also have the word TIMESTAMP.
const std::vector<std::int64_t> integers = {
    0, 1, 2, 3, -1, -3, 200, 70'000, INT64_MAX, INT64_MIN + 1, (1LL << 53) + 1};
const std::vector<double> reals = {0.0, -0.0, 1.0, 2.5, -2.5, 3.0, 0x1p53, 0x1p63, -0x1p63, 0x1p70};
const Words texts = {"",  "a",  "ab", "abc",      "b",          "a%",        "a_c",
                     "é", "éa", "Ab", "abcdefgh", "abcdefghij", "abcdefghik"};
const Words patterns = {"%",   "a%",   "ab%", "%b",  "a_c",        "_",   "é%",    "%a%b%", "ab",
                        "a!%", "a!_%", "a%%", "%_a", "abcdefghi%", "a%c", "%_%_%", ""};
const Words midnights = {"1969-12-31T00:00:00Z", "2024-02-28T00:00:00Z", "2024-02-29T00:00:00Z"};
const Words instants = {"1969-12-31T00:00:00Z", "1969-12-31T12:00:00Z", "2024-02-28T23:59:59Z",
                        "2024-02-29T00:00:00Z", "2024-02-29T00:00:01Z"};
const Words signs = {"=", "<>", "<", "<=", ">", ">="};

constexpr const char* fields =
    "i INT, j INT, r DOUBLE, s TEXT, t TEXT, flag BOOLEAN, day DATE, seen TIMESTAMP";

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  std::string condition(int depth) {
    switch (depth <= 0 ? 9 : below(10)) {
      case 0:
      case 1:
      case 2:
        return join("({} AND {})", {condition(depth - 1), condition(depth - 1)});
      case 3:
      case 4:
      case 5:
        return join("({} OR {})", {condition(depth - 1), condition(depth - 1)});
      case 6:
        return join("(NOT {})", {condition(depth - 1)});
      case 7:
        return join("({} IS {}{})", {condition(depth - 1), maybe("NOT "),
                                     pick<std::string>({"TRUE", "FALSE", "NULL"})});
      default:
        return join("({})", {test(depth)});
    }
  }

 private:
  enum class Family { number, text, instant };

  // The pieces are in braces so that they are drawn in the same order by every compiler.
  static std::string join(std::string pattern, const Words& pieces) {
    std::size_t at = 0;
    for (const std::string& piece : pieces) {
      at = pattern.find("{}", at);
      pattern.replace(at, 2, piece);
      at += piece.size();
    }
    return pattern;
  }

  std::string maybe(const char* word) { return below(2) == 0 ? word : ""; }

  std::string test(int depth) {
    const auto family =
        pick<Family>({Family::number, Family::number, Family::text, Family::instant});
    const auto subject = [&] { return below(6) == 0 ? value(family, depth) : field(family); };
    const auto other = [&] { return below(8) == 0 ? value(family, depth) : constant(family); };
    switch (below(12)) {
      case 0:
        return join("{} {}BETWEEN {} AND {}", {subject(), maybe("NOT "), other(), other()});
      case 1:
        return join("{} {}IN ({}, {}, {})", {subject(), maybe("NOT "), other(), other(), other()});
      case 2:
        return join("{} IS {}{}", {subject(), maybe("NOT "), below(2) == 0 ? "NULL" : other()});
      case 3:
        return join("{} {}LIKE '{}'{}",
                    {field(Family::text), maybe("NOT "), pick(patterns), maybe(" ESCAPE '!'")});
      case 4:
        return pick<std::string>(
            {"flag", "i", "flag IS TRUE", "flag IS NOT FALSE", "TRUE", "NULL"});
      case 5:
        return join("({}, {}) {} ({}, {})", {subject(), field(Family::number), pick(signs), other(),
                                             constant(Family::number)});
      case 6:
        return join("{} {} {}", {other(), pick(signs), subject()});
      case 7:
        return join("{} {}BETWEEN {} AND {}", {other(), maybe("NOT "), subject(), other()});
      default:
        return join("{} {} {}", {subject(), pick(signs), other()});
    }
  }

  std::string field(Family family) {
    if (family == Family::number) return pick<std::string>({"i", "i", "j", "r", "r", "flag"});
    return family == Family::text ? pick<std::string>({"s", "t"})
                                  : pick<std::string>({"day", "seen"});
  }

  std::string constant(Family family) {
    if (below(15) == 0) return "NULL";
    if (family == Family::text) return join("'{}'", {pick(texts)});
    if (family == Family::instant) return join("{}'{}'", {maybe("@"), pick(instants)});
    return below(3) == 0 ? fmt::format("{:.1f}", pick(reals)) : std::to_string(pick(integers));
  }

  std::string value(Family family, int depth) {
    const auto operand = [&] {
      if (depth > 0 && below(3) == 0) return value(family, depth - 1);
      return below(2) == 0 ? field(family) : constant(family);
    };
    const std::size_t choice = below(8);
    if (choice == 0) return join("COALESCE({}, {})", {operand(), operand()});
    if (choice == 1) return join("NULLIF({}, {})", {operand(), operand()});
    if (choice == 2) {
      return join("CASE WHEN {} THEN {} ELSE {} END", {condition(depth - 2), operand(), operand()});
    }
    if (choice == 3 || family == Family::instant) return field(family);
    if (family == Family::text) return join("({} || {})", {operand(), operand()});
    const Words operators = {"+", "-", "*", "/", "%"};
    return join("({} {} {} {} {})",
                {operand(), pick(operators), operand(), pick(operators), operand()});
  }

  std::mt19937 random_;
};

class PlainSqlite {
 public:
  PlainSqlite() {
    sqlite3_open(":memory:", &database_);
    run("PRAGMA case_sensitive_like = ON; CREATE TABLE sample (i, j, r, s, t, flag, day, seen)");
  }
  ~PlainSqlite() { sqlite3_close(database_); }

  /// The first column of each row that the statement gives.
  Matches run(const std::string& sql) {
    Matches numbers;
    const auto collect = [](void* into, int, char** columns, char**) {
      static_cast<Matches*>(into)->push_back(static_cast<std::uint32_t>(std::stoul(columns[0])));
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database_, sql.c_str(), collect, &numbers, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database_) << " in " << sql;
    return numbers;
  }

 private:
  sqlite3* database_ = nullptr;
};

void add_row(Generator& random, Sample& sample, PlainSqlite& sqlite) {
  std::vector<Value> values;
  Words literals;
  const auto add = [&](const Value& value, const std::string& literal) {
    const bool is_null = random.below(6) == 0;
    values.push_back(is_null ? Value() : value);
    literals.push_back(is_null ? "NULL" : literal);
  };
  for (const std::int64_t integer : {random.pick(integers), random.pick(integers)}) {
    add(integer, std::to_string(integer));
  }
  const double real = random.pick(reals);
  add(real, fmt::format("{:.1f}", real));
  for (const std::string& text : {random.pick(texts), random.pick(texts)})
    add(text, "'" + text + "'");
  const bool flag = random.below(2) == 0;
  add(flag, flag ? "1" : "0");
  const std::string day = random.pick(midnights);
  add(date(day.substr(0, 10)), "'" + day + "'");
  const std::string seen = random.pick(instants);
  add(timestamp(seen), "'" + seen + "'");
  sample.add(values);
  sqlite.run(fmt::format("INSERT INTO sample VALUES ({})", fmt::join(literals, ", ")));
}

std::string with_marks_as(std::string text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find('@', at)) != std::string::npos;)
    text.replace(at, 1, word);
  return text;
}

class RandomFilters : public testing::TestWithParam<unsigned> {};

TEST_P(RandomFilters, MatchWhatPlainSqliteMatches) {
  SCOPED_TRACE(fmt::format("seed {}", GetParam()));
  Generator random(GetParam());
  Sample sample(fields);
  PlainSqlite sqlite;
  // Enough for a scan to look for repeated values.
  for (int row = 0; row < 140; ++row) add_row(random, sample, sqlite);
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    std::string condition = random.condition(round % 7);
    // SQLite then gets it whole, with all of its constants in one statement.
    if (round % 5 == 0) condition = "CASE WHEN " + condition + " THEN 1 END = 1";
    const std::string filter = with_marks_as(condition, "TIMESTAMP ");
    ASSERT_EQ(sample.matching(filter),
              sqlite.run("SELECT rowid - 1 FROM sample WHERE " + with_marks_as(condition, "")))
        << filter;
  }
}

TEST_P(RandomFilters, OfAnyTokensAreRunOrRefusedWithAPosition) {
  SCOPED_TRACE(fmt::format("seed {}", GetParam()));
  const Words strays = {"(",     ")",   ",",      "NOT", "NULL",  "s",    "day",   "'a'",
                        "1e999", "X''", "||",     "->>", "-",     "IS",   "IN",    "=",
                        "CASE",  "END", "(i, j)", "'",   "?",     "TRUE", "ROUND", "TRIM",
                        "LIKE",  "()",  "UPPER",  "",    "REGEXP"};
  Generator random(GetParam());
  Sample sample(fields);
  PlainSqlite sqlite;
  for (int row = 0; row < 10; ++row) add_row(random, sample, sqlite);
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    std::string filter = with_marks_as(random.condition(round % 3), "TIMESTAMP ");
    const std::size_t start = filter.find_first_of(" ()", random.below(filter.size())) + 1;
    const std::size_t end = std::min(filter.find_first_of(" (),", start), filter.size());
    filter.replace(start, random.below(2) == 0 ? 0 : end - start, random.pick(strays) + " ");
    const std::string outcome = error_of([&] { sample.matching(filter); });
    const bool is_run = outcome == "accepted" || outcome.starts_with("filter_failed");
    EXPECT_TRUE(is_run || outcome.starts_with("invalid_filter: in the filter at character "))
        << filter << " gave " << outcome;
    EXPECT_FALSE(says(outcome, "syntax error") || says(outcome, "misused"))
        << filter << " gave " << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomFilters, testing::Values(1, 2, 3, 4));

}  // namespace
}  // namespace tuplegrid::engine
