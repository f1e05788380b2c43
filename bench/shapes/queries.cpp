// Embedded queries, beside SQLite in memory with the same rows, indexes and text.

#include <fmt/format.h>

#include <thread>

#include "bench/harness/grids.h"
#include "bench/peers/sqlite.h"
#include "bench/shapes/shapes.h"

namespace tuplegrid::bench {
namespace {

using Parameters = std::vector<Value>;

struct Query {
  const char* part;
  const char* condition;
  /// Is given a row that exists, another each time.
  Parameters (*parameters)(const Person& row);
  QueryOptions options{};
};

Parameters none(const Person&) { return {}; }
Parameters its_city(const Person& row) { return {row.city}; }

const std::vector<Index> query_indexes{
    {{"score"}}, {{"city", "score"}}, {{"seen"}, IndexKind::hash}};

// clang-format off
const std::vector<Query> indexed_queries{
  {"key", "id = ?", [](const Person& row) { return Parameters{row.id}; }},
  {"keys", "id IN (?, ?, ?, ?)", [](const Person& row) { return Parameters{row.id, row.id / 2, row.id / 3, row.id / 4}; }},
  {"hash", "seen = ?", [](const Person& row) { return Parameters{row.seen}; }},
  {"range", "score BETWEEN ? AND ?", [](const Person& row) { return Parameters{row.score, row.score + 1e-4}; }},
  {"prefix", "city = ? AND score > 0.99", its_city},
  {"rest", "city = ? AND age = 30", its_city},
  {"or", "seen = ? OR score = ?", [](const Person& row) { return Parameters{row.seen, row.score}; }},
  {"top", "city = ?", its_city, {"score DESC", 10}},
  {"page", "score > ?", [](const Person& row) { return Parameters{row.score}; }, {"score", 10}},
  {"last", "age > 20", none, {"score DESC", 10}},
};

const std::vector<Query> unindexed_queries{
  {"first", "age > 20", none, {"", 10}},
  {"top", "age > 20", none, {"score DESC", 10}},
  {"sort", "age > 90", none, {"name, id"}},
  {"all", "age > 0", none},
  {"text", "name = ?", [](const Person& row) { return Parameters{row.name}; }},
  {"like", "note LIKE '%abc%'", none},
  {"lower", "LOWER(city) = LOWER(?) AND age = 30", its_city},
  {"json", "doc ->> 'age' = 30 AND doc ->> 'city' = ?", its_city},
  {"json-rest", "city = ? AND doc ->> '$.age' > 90", its_city},
};
// clang-format on

void compare_queries(Contest& contest, const Space& people, SqlitePeople& sqlite,
                     const std::vector<Query>& queries) {
  for (const Query& query : queries) {
    std::string text = query.condition;
    if (!query.options.order_by.empty()) text += " ORDER BY " + query.options.order_by;
    if (query.options.limit) text += fmt::format(" LIMIT {}", *query.options.limit);
    const auto parameters = [&](std::int64_t turn) {
      return query.parameters(person(turn * 611'953 % population));
    };
    const auto ours = [&](std::int64_t turn) {
      Cursor cursor =
          people.query(Filter(std::string(query.condition), parameters(turn)), query.options);
      std::uint64_t rows = 0;
      while (cursor.next()) ++rows;
      return rows;
    };
    const auto theirs = [&, select = "SELECT * FROM people WHERE " + text](std::int64_t turn) {
      return sqlite.run(select, parameters(turn));
    };
    const std::uint64_t rows = ours(1);
    require(rows == theirs(1), "the sides disagree on " + text);
    contest.add_ours("Tuplegrid", timing_of(contest.length(), {}, ours));
    contest.add_peer(SqlitePeople::name(), timing_of(contest.length(), {}, theirs));
    contest.add_remark(fmt::format("Rows in the answer that was compared: {}", rows));
    contest.run();
    contest.report_part(query.part, text);
  }
}

void query_with_indexes(Contest& contest) {
  const Grid grid = Grid::in_memory();
  const Space people = load(people_in(grid));
  SqlitePeople sqlite;
  const auto rate_of = [](const auto& work) {
    return [=] { return Sample{population / time_of(work).count()}; };
  };
  contest.add_ours(
      "Tuplegrid", rate_of([&] {
        grid.alter("people", {.add_indexes = query_indexes});
        // They are built in the background, and used once they are whole.
        const auto limit = Clock::now() + std::chrono::minutes(1);
        while (
            people.explain("seen = '2000-01-01' OR score = 2 OR city = ''").starts_with("scan")) {
          require(Clock::now() < limit, "an index wasn't built");
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
      }));
  contest.add_peer(
      SqlitePeople::name(), rate_of([&] {
        for (const Index& index : query_indexes) {
          sqlite.run(fmt::format("CREATE INDEX by_{} ON people ({})", fmt::join(index.fields, "_"),
                                 fmt::join(index.fields, ", ")));
        }
      }));
  contest.run_once();
  contest.report_part("build", "Building three indexes", units::rows);

  compare_queries(contest, people, sqlite, indexed_queries);

  const auto changed = [](std::int64_t turn) {
    return person(turn * 611'953 % population, static_cast<Edition>(turn + 1));
  };
  contest.add_ours("Tuplegrid", timing_of(contest.length(), {},
                                          [&](std::int64_t turn) { people.put(changed(turn)); }));
  contest.add_peer(SqlitePeople::name(), timing_of(contest.length(), {}, [&](std::int64_t turn) {
                     sqlite.put(changed(turn));
                   }));
  contest.run();
  contest.report_part("put", "Put with three indexes");
}

void query_without_indexes(Contest& contest) {
  const Grid grid = Grid::in_memory();
  const Space people = load(people_in(grid));
  grid.alter("people", {.add_fields = "doc JSON"});
  SqlitePeople sqlite;
  sqlite.run("ALTER TABLE people ADD doc TEXT");
  for (std::int64_t id = 0; id < population; ++id) {
    const Person row = person(id);
    const Json doc{fmt::format(R"({{"tags":["a","b"],"city":"{}","age":{}}})", row.city, row.age)};
    people.update(id, {.set = {{"doc", doc}}});
    sqlite.run("UPDATE people SET doc = ? WHERE id = ?", {doc, id});
  }
  sqlite.run("COMMIT");
  // Its rows have grown, and lie scattered.
  sqlite.run("VACUUM");
  compare_queries(contest, people, sqlite, unindexed_queries);
}

}  // namespace

std::vector<Benchmark> query_shapes() {
  return {{{"indexed", "Queries that an index serves", units::operations, {}}, query_with_indexes},
          {{"unindexed", "Queries that scan or sort, also on JSON", units::operations, {}},
           query_without_indexes}};
}

}  // namespace tuplegrid::bench
