// Listeners whose filters are hard to tell apart, and listeners that come and go. Every row is of
// one kind, and has a sensor of its own. A filter picks one sensor, and one row in a hundred has
// one.

#include <fmt/format.h>

#include "bench/harness/stage.h"
#include "bench/shapes/shapes.h"

namespace tuplegrid::bench {
namespace {

constexpr std::int64_t followed_sensors = 10'000;
constexpr std::int64_t sensors = 100 * followed_sensors;
constexpr const char* plain_filter = "sensor = {0}";

// clang-format off
constexpr std::pair<const char*, const char*> hard_filters[]{
  {"kind", "kind = 'x' AND sensor = {0}"},
  {"kind-range", "kind = 'x' AND sensor >= {0} AND sensor <= {0} + 0.5"},
  {"two-ranges", "level BETWEEN 0 AND 9 AND sensor > {0} - 0.5 AND sensor < {0} + 0.5"},
  {"kind-prefix", "kind = 'x' AND path LIKE 'site/{0}/%'"},
  {"kind-in", "kind IN ('x', 'y') AND sensor IN ({0}, -1)"},
  {"kind-computed", "kind = 'x' AND sensor / 2 = {0} / 2 AND sensor % 2 = {0} % 2"},
  {"kind-json", "kind = 'x' AND doc ->> 'sensor' = {0}"},
  {"suffix", "path LIKE '%/{0}/heat'"},
};
// clang-format on

/// A space, and a listener for each of the followed sensors.
class Readings {
 public:
  Readings(Place place, const char* filter) : stage_(place) {
    for (std::int64_t sensor = 0; sensor < followed_sensors; ++sensor) {
      listeners_.push_back(space_.listen(fmt::format(fmt::runtime(filter), sensor),
                                         [this](const Event&) { delivered_.add(); },
                                         {.scope = TimeScope::new_entries}));
    }
    // Each begins with `synced`.
    delivered_.await(expected_);
  }

  const Stage& stage() const { return stage_; }
  const Space& space() const { return space_; }

  /// A sensor's row keeps its key, and so no listener sees it leave.
  void put(std::int64_t turn) {
    const std::int64_t sensor = turn * 611'953 % sensors;
    space_.put({{"id", sensor},
                {"kind", "x"},
                {"sensor", sensor},
                {"level", turn % 10},
                {"path", fmt::format("site/{}/heat", sensor)},
                {"doc", fmt::format(R"({{"sensor":{}}})", sensor)}});
    if (sensor < followed_sensors) ++expected_;
  }

  /// A run ends when its last event has been delivered.
  std::function<Sample()> timing_puts(Seconds length) {
    return [this, puts = stage_.timing(length, std::bind_front(&Readings::put, this))] {
      Sample sample;
      const Seconds writing = time_of([&] { sample = puts(); });
      sample.value *= writing / (writing + time_of([&] { delivered_.await(expected_); }));
      return sample;
    };
  }

 private:
  Stage stage_;
  Space space_ = stage_.grid().create(
      "readings",
      "id INTEGER PRIMARY KEY, kind TEXT, sensor INTEGER, level INTEGER, path TEXT, doc JSON");
  std::uint64_t expected_ = followed_sensors;
  Tally delivered_;
  std::vector<Listener> listeners_;
};

void compare_audiences(Contest& contest) {
  run_on(Cores::both);
  for (const auto& [part, filter] : hard_filters) {
    Readings hard(Place::embedded, filter);
    Readings plain(Place::embedded, plain_filter);
    contest.add_ours("These filters", hard.timing_puts(contest.length()));
    contest.add_peer("sensor = N", plain.timing_puts(contest.length()));
    contest.run();
    contest.report_part(part, fmt::format(fmt::runtime(filter), 'N'));
  }
}

struct Visit {
  const char* part;
  const char* work;
  const char* filter;
  TimeScope scope;
};

// clang-format off
constexpr Visit visits[]{
  {"equal", "Listen to an equality, and close", "sensor = ?", TimeScope::new_entries},
  {"range", "The same with a range", "sensor > ?", TimeScope::new_entries},
  {"computed", "The same with a computed field", "sensor / 2 = ?", TimeScope::new_entries},
  {"key", "The same with a key, and its initial value", "id = ?", TimeScope::all},
  {"scan", "The same with a scan of 100,000 rows", "sensor = ?", TimeScope::all},
};
// clang-format on

void compare_visits(Contest& contest, Place place) {
  Readings crowded(place, plain_filter);
  for (std::int64_t turn = 0; turn < 100'000; ++turn) crowded.put(turn);
  const Space& space = crowded.space();
  for (const Visit& visit : visits) {
    contest.add_ours(
        "Among 10,000 listeners", crowded.stage().timing(contest.length(), [&](std::int64_t turn) {
          Tally synced;
          const Listener listener = space.listen({visit.filter, turn * 611'953 % sensors},
                                                 [&](const Event& event) {
                                                   if (event.kind == EventKind::synced)
                                                     synced.add();
                                                 },
                                                 {.scope = visit.scope});
          synced.await(1);
        }));
    contest.add_peer("A get",
                     crowded.stage().timing(contest.length(), [&](auto) { space.get(0).value(); }));
    contest.run();
    contest.report_part(visit.part, visit.work);
  }
}

}  // namespace

std::vector<Benchmark> listener_shapes() {
  return {{{"alike", "Puts under 10,000 filters that are much alike", units::operations, {}},
           compare_audiences},
          {{"churn", "Listeners that open and close, embedded", units::operations, {}},
           with(compare_visits, Place::embedded)},
          {{"churn-net", "The same, served", units::operations, {}},
           with(compare_visits, Place::served)}};
}

}  // namespace tuplegrid::bench
