// One CSV file into a new keyed table on the disk, by each side's own program, timed from its start
// until it says that it is done. Our server is running already, and our types are inferred.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>

#include "bench/harness/grids.h"
#include "bench/targets/workloads.h"
#include "tuplegrid/text.h"

namespace tuplegrid::bench {
namespace {

// The cache holds the whole table, so that each page is written once, whatever the keys' order.
constexpr const char* sqlite_setup = R"(
    PRAGMA page_size = 16384;
    PRAGMA cache_size = -1000000;
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = FULL;
    CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER, score REAL,
                         seen TEXT, note TEXT))";

constexpr const char* sqlite_summary =
    "SELECT 'summary ' || count(*) || ' ' || sum(id * age + (score > 0.5) + length(note)) "
    "FROM people";

std::string expected_summary() {
  std::int64_t sum = 0;
  for (std::int64_t id = 0; id < population; ++id) {
    const Person row = person(id);
    sum += id * row.age + (row.score > 0.5 ? 1 : 0) + std::ssize(row.note);
  }
  return fmt::format("{} {}", population, sum);
}

std::vector<std::int64_t> ascending_keys() {
  std::vector<std::int64_t> keys(population);
  std::iota(keys.begin(), keys.end(), 0);
  return keys;
}

void write_csv(const std::string& path, const std::vector<std::int64_t>& keys) {
  std::ofstream file(path);
  file << "id,name,city,age,score,seen,note\n";
  for (const std::int64_t id : keys) {
    const Person row = person(id);
    file << fmt::format("{},{},{},{},{},{},{}\n", id, row.name, row.city, row.age, row.score,
                        to_text(row.seen), row.note);
  }
  require(file.flush().good(), "the CSV file can't be written");
}

Sample time_import(const std::vector<std::string>& command, Cores cores) {
  const Clock::time_point start = Clock::now();
  Process importer(command, cores);
  importer.read_after("Imported");
  return {population / Seconds(Clock::now() - start).count()};
}

Sample import_ours(const std::string& csv) {
  const TemporaryFolder data = folder_on_disk();
  const GridServer server(data);
  const Sample sample = time_import(
      {grid_program(), "import", "people", csv, "--key", "id", "--server", server.address()},
      Cores::client);
  const Grid grid = server.connect();
  require_people(grid.space("people"), population);
  return sample;
}

Sample import_sqlite(const std::string& program, const std::string& csv) {
  const TemporaryFolder data = folder_on_disk();
  const std::string database = data.path() / "people.db";
  // `-init` keeps the user's own settings out.
  const Sample sample =
      time_import({program, "-bail", "-init", "/dev/null", database, sqlite_setup,
                   fmt::format(".import --csv --skip 1 '{}' people", csv), ".print Imported"},
                  Cores::server);
  Process reader({program, "-init", "/dev/null", database, sqlite_summary});
  require(reader.read_after("summary ") == expected_summary(), "SQLite imported other rows");
  return sample;
}

void compare_imports(Contest& contest, const std::vector<std::int64_t>& keys) {
  const TemporaryFolder folder;
  const std::string csv = folder.path() / "people.csv";
  write_csv(csv, keys);
  contest.add_ours("Tuplegrid, client and server", [&] { return import_ours(csv); });

  const std::vector<std::filesystem::path> programs = contest.find_peer("sqlite3");
  if (!programs.empty()) {
    const std::string version =
        Process({programs.front(), ":memory:", "SELECT 'version ' || sqlite_version()"})
            .read_after("version ");
    contest.add_peer("SQLite " + version, [&] { return import_sqlite(programs.front(), csv); });
  }
  contest.run_cold();
}

}  // namespace

void import_random_keys(Contest& contest) {
  std::vector<std::int64_t> keys = ascending_keys();
  std::ranges::shuffle(keys, std::mt19937(1));
  compare_imports(contest, keys);
}

void import_ascending_keys(Contest& contest) { compare_imports(contest, ascending_keys()); }

}  // namespace tuplegrid::bench
