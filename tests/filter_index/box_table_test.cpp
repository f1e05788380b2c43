#include "browser/box_table.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "tests/filter_index/readings.h"

namespace tuplegrid::browser {
namespace {

constexpr int filters = 3000;

/// A family of filters, and a row that only a few of them match.
struct Family {
  std::string name;
  std::function<Filter(int)> filter;
  Reading reading;
};

void PrintTo(const Family& family, std::ostream* out) { *out << family.name; }

std::string path(int number) { return fmt::format("/a/long/shared/prefix/{:05}", number); }

std::vector<Family> families() {
  const auto family = [](std::string name, const char* text, auto parameters, Reading reading) {
    return Family{std::move(name), [=](int n) { return Filter(std::string(text), parameters(n)); },
                  std::move(reading)};
  };
  const auto number = [](int n) { return Key{n}; };
  const auto pair = [](int n) { return Key{n, n + 1}; };
  const auto grid = [](int n) { return Key{n / 50, n % 50}; };
  const auto text = [](int n) { return Key{path(n)}; };
  return {
      family("Equality", "id = ?", number, {.id = 700}),
      family("TwoEqualities", "id = ? AND level = ?", grid, {.id = 7, .level = 7}),
      family("SharedEquality", "kind = 'x' AND level = ?", number, {.kind = "x", .level = 700}),
      family("ManyThresholds", "kind = 'x' AND level > ?", number, {.kind = "x", .level = 2}),
      family("FewThresholds", "id = ? AND level > ?", grid, {.id = 7, .level = 2}),
      family("UpperBounds", "level < ?", number, {.level = filters - 3}),
      family("NarrowRanges", "level BETWEEN ? AND ?", pair, {.level = 700}),
      family("SharedRanges", "id > 0 AND level < 9 AND score > 0 AND count > ?", number,
             {.id = 1, .level = 1, .score = 1.0, .count = 2}),
      family("Quadrants", "id > ? AND level > ?", grid, {.id = 99, .level = -1}),
      family("Lists", "level IN (?, ?)", pair, {.level = 700}),
      family("SharedList", "id IN (1, 2, 3) AND level IN (?, ?)", pair, {.id = 1, .level = 700}),
      family("Alternatives", "id = ? OR level = ?", pair, {.id = 5, .level = 700}),
      family("LongTexts", "path = ?", text, {.path = path(700)}),
      family("LongTextBounds", "path > ?", text, {.path = path(2)}),
      family("LongPrefixes", "path LIKE ? || '/%'", text, {.path = path(700) + "/leaf"}),
      family("Inexact", "id = ? AND level % 2 = 0", number, {.id = 700}),
  };
}

class FilterFamily : public testing::TestWithParam<Family> {};

TEST_P(FilterFamily, GivesARowFewCandidates) {
  engine::FilterCompiler compiler(Reading::schema());
  engine::Buffer buffer;
  const engine::Row row = GetParam().reading.write(buffer);

  ConstraintRanking ranking;
  std::vector<std::shared_ptr<const engine::Predicate>> predicates;
  std::deque<Interval> intervals;
  std::deque<BoxTable> tables;
  int holding = 0;
  for (int number = 0; number < filters; ++number) {
    predicates.push_back(compiler.compile(GetParam().filter(number)));
    for (const engine::Box& box : predicates.back()->boxes()) {
      const BoxLayout layout(ranking.rank(box));
      const auto known = std::ranges::find(tables, layout, &BoxTable::layout);
      BoxTable& table = known == tables.end() ? tables.emplace_back(layout) : *known;
      table.insert(box, intervals.emplace_back(table.interval_of(box)));
      if (box.contains(row)) ++holding;
    }
  }

  int candidates = 0;
  for (const BoxTable& table : tables)
    table.search(row, {}, [&](const Interval&) { ++candidates; });
  EXPECT_GE(candidates, holding);
  EXPECT_LE(candidates, 8);
}

INSTANTIATE_TEST_SUITE_P(, FilterFamily, testing::ValuesIn(families()),
                         testing::PrintToStringParamName());

TEST(BoxLayout, DoesNotMultiplyLongLists) {
  std::string list = "0";
  for (int value = 1; value < 100; ++value) list += fmt::format(", {}", value);
  engine::FilterCompiler compiler(Reading::schema());
  const auto predicate = compiler.compile(fmt::format("id IN ({0}) AND level IN ({0})", list));
  const BoxLayout layout(ConstraintRanking().rank(predicate->boxes().front()));
  EXPECT_EQ(layout.hashed.size(), 1);
  EXPECT_EQ(layout.ranged.size(), 1);
}

}  // namespace
}  // namespace tuplegrid::browser
