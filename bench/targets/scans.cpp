// Counts of the rows that match a condition, with no index. Rows are replaced between scans, so no
// side can reuse an answer, and each count is checked.

#include <fmt/core.h>

#include "bench/harness/grids.h"
#include "bench/peers/sqlite.h"
#include "bench/peers/tarantool.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

constexpr int writes_between_scans = 1000;

using Condition = bool (*)(const Person&);
using Count = std::function<std::uint64_t()>;

/// Changes one side's rows, and knows how many of them match.
class Scanner {
 public:
  using Put = std::function<void(const std::vector<Person>&)>;

  Scanner(Condition condition, Put put, ServerId server = {})
      : condition_(condition), put_(std::move(put)), server_(server), editions_(population) {
    for (std::int64_t id = 0; id < population; ++id) matching_ += condition(person(id)) ? 1 : 0;
  }

  /// Scans at least once. Only the scans are timed.
  Sample run(Seconds length, const Count& count) {
    Meter meter(server_);
    std::uint64_t rows = 0;
    const auto end = Clock::now() + length;
    do {
      meter.pause();
      replace_rows();
      meter.resume();
      require(count() == matching_, "a scan miscounted");
      rows += population;
    } while (Clock::now() < end);
    return meter.rate(rows);
  }

 private:
  void replace_rows() {
    std::vector<Person> rows;
    while (rows.size() < writes_between_scans) {
      const std::int64_t id = keys_.next();
      Edition& edition = editions_[static_cast<std::size_t>(id)];
      if (condition_(person(id, edition))) --matching_;
      if (condition_(rows.emplace_back(person(id, ++edition)))) ++matching_;
    }
    put_(rows);
  }

  Condition condition_;
  Put put_;
  ServerId server_;
  RandomKeys keys_;
  std::vector<Edition> editions_;
  std::uint64_t matching_ = 0;
};

template <class Store>
Scanner::Put put_into(Store& store) {
  return [&store](const std::vector<Person>& rows) {
    for (const Person& row : rows) store.put(row);
  };
}

/// Enters our side and SQLite, beside any peers that are there already, and runs the contest.
void scan_embedded(Contest& contest, const std::string& text, Condition condition) {
  const Grid grid = Grid::in_memory();
  const Space people = load(people_in(grid));
  Scanner ours(condition, put_into(people));
  const Count count = [&] { return people.count(text); };
  contest.add_remark(fmt::format("Our first scan, timed once: {:.1f}M rows/s",
                                 ours.run(Seconds(0), count).value / 1e6));
  contest.add_ours("Tuplegrid", [&] { return ours.run(contest.length(), count); });

  SqlitePeople sqlite;
  Scanner peer(condition, put_into(sqlite));
  contest.add_peer(SqlitePeople::name(),
                   [&] { return peer.run(contest.length(), [&] { return sqlite.count(text); }); });
  contest.run();
}

}  // namespace

void plain_scan(Contest& contest) {
  // The most selective constraint comes first, which suits the peers.
  const std::string text = fmt::format("city = '{}' AND age > 30 AND score > 0.5", city_name(7));
  const Condition condition = [](const Person& row) {
    return row.city == city_name(7) && row.age > 30 && row.score > 0.5;
  };

  const std::vector<std::filesystem::path> programs = contest.find_peer("tarantool");
  if (programs.empty()) {
    scan_embedded(contest, text, condition);
    return;
  }
  TarantoolPeople tarantool(programs.front());
  const auto put = [&](const std::vector<Person>& rows) {
    put_into(tarantool)(rows);
    tarantool.settle();
  };
  Scanner peer(condition, put, tarantool.id());
  contest.add_peer(tarantool.name(), [&] {
    return peer.run(contest.length(), [&] { return tarantool.count(text); });
  });
  scan_embedded(contest, text, condition);
}

void computed_scan(Contest& contest) {
  scan_embedded(contest, "age % 7 = 0 AND score * 2 > 1",
                [](const Person& row) { return row.age % 7 == 0 && row.score * 2 > 1; });
}

}  // namespace tuplegrid::bench
