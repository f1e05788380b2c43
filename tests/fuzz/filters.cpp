// A filter, with a parameter for each `?`, is compiled and run on a few rows. One row and many rows
// give the same answer, and no row matches both the filter and its negation.

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <optional>

#include "engine/filter/predicate.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tuplegrid::fuzz::filters {

using Matches = std::vector<std::uint32_t>;

// The byte after a `?` chooses its value among those of the rows, and is then blanked.
Filter filter_of(std::string_view input) {
  Filter filter(input);
  std::string& text = filter.text;
  const std::size_t columns = items_schema()->columns().size();
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at - 1] != '?') continue;
    const auto choice = static_cast<std::uint8_t>(std::exchange(text[at], ' ') - '0');
    const engine::Row row(item_rows()[choice / columns % item_rows().size()].data());
    filter.parameters.emplace_back(items_schema()->value(row, choice % columns));
  }
  return filter;
}

/// Empty if the filter is refused or fails.
std::optional<Matches> matching(const Filter& filter) {
  static engine::FilterCompiler compiler(items_schema());
  std::shared_ptr<const engine::Predicate> predicate;
  if (!is_accepted([&] { predicate = compiler.compile(filter); })) return std::nullopt;
  for (const engine::Box& box : predicate->boxes()) box.describe(*items_schema());

  std::vector<engine::Row> rows;
  for (const std::string& row : item_rows()) rows.emplace_back(row.data());
  Matches together;
  Matches singly;
  engine::Allowance allowance = engine::Allowance::full(0);
  const bool has_run = is_accepted([&] { predicate->select(rows, together, allowance); });
  if (allowance.is_overdrawn()) return std::nullopt;
  const bool has_run_singly = is_accepted([&] {
    for (std::uint32_t at = 0; at < rows.size(); ++at) {
      const bool matches = predicate->matches(rows[at]);
      assert(predicate->matches_if_quick(rows[at]).value_or(matches) == matches);
      if (matches) singly.push_back(at);
    }
  });
  assert(has_run == has_run_singly);
  if (!has_run) return std::nullopt;
  assert(together == singly);
  return together;
}

void run(std::string_view input) {
  const Filter filter = filter_of(input);
  const auto matches = matching(filter);
  if (!matches) return;
  const auto within = [&](std::string_view before, std::string_view after) {
    return matching({fmt::format("{}({}\n){}", before, filter.text, after), filter.parameters});
  };
  if (const auto others = within("NOT ", ""))
    assert(std::ranges::find_first_of(*matches, *others) == matches->end());
  // No box can be drawn around this, so SQLite decides what the boxes decided before.
  if (const auto unplanned = within("CASE WHEN ", " THEN 1 ELSE 0 END = 1"))
    assert(unplanned == matches);
}

Inputs seeds() {
  return {"i = ?0 AND r < ?1",
          "s IN (?2, 'a''b', NULL) OR NOT f AND b <> X'ff'",
          "i BETWEEN -1 AND 2.5e0 AND (i, s) >= (1, 'a') AND r IS NOT NULL",
          R"(s LIKE 'a%\_' ESCAPE '\' OR s REGEXP '^[a-c]+$' OR "s" NOT LIKE ?2)",
          "d >= DATE '2024-01-01' AND t < TIMESTAMP '2024-01-01 00:00:01.5' AND d = t",
          "EXTRACT(YEAR FROM t) = 2024 OR CAST(d AS TEXT) || s = '' -- a comment",
          "CASE i WHEN 1 THEN r * 2 ELSE i / 2 - i % 3 END > ABS(ROUND(r, 1))",
          "j ->> '$.a[0]' = 1 OR j -> 'a' IS NULL",
          "UPPER(TRIM(LEADING 'a' FROM s)) = SUBSTRING(s FROM 2 FOR 1)",
          "POSITION('b' IN s) < CHAR_LENGTH(s) AND COALESCE(NULLIF(i, 1), 0) = 0",
          "(r > 1) IS NOT TRUE AND i IS DISTINCT FROM CAST(s AS INTEGER)",
          ("CASE i WHEN 1+2+3+4+5+6+7+8+9 THEN 1+2+3+4+5+6+7+8+9 WHEN 1+2+3+4+5+6+7+8+9 THEN "
           "1+2+3+4+5+6+7+8+9 ELSE s LIKE '%b%' END")};
}

const Target target(
    "filters", run, seeds,
    "AND OR NOT NULL TRUE FALSE UNKNOWN IS IN BETWEEN LIKE ILIKE ESCAPE REGEXP DISTINCT "
    "FROM FOR CASE WHEN THEN ELSE END CAST( AS BOOLEAN INTEGER DOUBLE TEXT BLOB DATE TIMESTAMP "
    "JSON "
    "EXTRACT( YEAR MONTH DAY HOUR MINUTE SECOND TRIM( BOTH TRAILING SUBSTRING( POSITION( LOWER( "
    "UPPER( LENGTH( OCTET_LENGTH( ABS( ROUND( COALESCE( NULLIF( MOD( || -> ->> <> != "
    "<= >= /* */ -- X'00' '$.a' '2024-02-29' 9223372036854775807 9007199254740993 1e308 -0.0");

}  // namespace tuplegrid::fuzz::filters
