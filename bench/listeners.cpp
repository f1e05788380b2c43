// Embedded updates under 100,000 different filters, against the same updates under none. About one
// write in a hundred concerns a listener, and a run ends when its last event has been delivered.

#include <fmt/core.h>

#include <algorithm>

#include "bench/grids.h"
#include "bench/workloads.h"

namespace tuplegrid::bench {
namespace {

using std::chrono::microseconds;

constexpr std::size_t listener_count = max_cities;

struct Audience {
  Filter (*filter)(std::size_t listener);
  /// Appends the listeners whose filters match the row, worked out without the grid.
  void (*add_matching)(const Person& row, std::vector<std::size_t>& listeners);
};

// A city for each listener is the hardest case for the cache.
constexpr double threshold = 0.995;
constexpr Audience thresholds{[](std::size_t listener) {
                                return Filter("city = ? AND score > ?", city_name(listener),
                                              threshold);
                              },
                              [](const Person& row, std::vector<std::size_t>& listeners) {
                                if (row.score > threshold) listeners.push_back(city_number(row));
                              }};

// Each listener has its own slice of the scores and of the times, and matches a sliver of it. So
// the filters lie all among the data, and no hull around them dismisses a row.
constexpr microseconds time_slice{seen_choices / listener_count};
double low_score(std::size_t listener) { return static_cast<double>(listener) / listener_count; }
double high_score(std::size_t listener) { return low_score(listener) + 0.005 / listener_count; }
Timestamp time_in_slice(std::size_t listener, int offset) {
  return first_seen + time_slice * static_cast<std::int64_t>(listener) + microseconds(offset);
}

Filter mixed_filter(std::size_t listener) {
  const auto at = [&](int offset) { return time_in_slice(listener, offset); };
  switch (listener % 3) {
    case 0:
      return {"score BETWEEN ? AND ?", low_score(listener), high_score(listener)};
    case 1:
      return {"seen IN (?, ?, ?, ?)", at(0), at(250), at(500), at(750)};
    default:
      return {"city = ? AND score > 0.997 OR seen BETWEEN ? AND ?", city_name(listener), at(0),
              at(2)};
  }
}

void add_mixed_matching(const Person& row, std::vector<std::size_t>& listeners) {
  const auto by_score = static_cast<std::size_t>(row.score * listener_count);
  const auto by_time = static_cast<std::size_t>((row.seen - first_seen) / time_slice);
  const auto offset = (row.seen - time_in_slice(by_time, 0)).count();
  if (by_score % 3 == 0 && row.score <= high_score(by_score)) listeners.push_back(by_score);
  if (by_time % 3 == 1 && offset % 250 == 0) listeners.push_back(by_time);
  if (by_time % 3 == 2 && offset <= 2) listeners.push_back(by_time);
  if (city_number(row) % 3 == 2 && row.score > 0.997) listeners.push_back(city_number(row));
}

/// A stream of updates. A copy of it foresees them.
struct Updates {
  RandomKeys keys;
  Edition edition = 0;

  Person next() { return person(keys.next(), ++edition, max_cities); }

  void apply(const Space& people, std::uint64_t writes) {
    for (std::uint64_t write = 0; write < writes; ++write) people.put(next());
  }
};

/// The events that the next writes must cause. `editions` holds each key's, and is kept up to date.
std::uint64_t foresee_events(const Audience& audience, Updates updates, std::uint64_t writes,
                             std::vector<Edition>& editions) {
  std::uint64_t events = 0;
  std::vector<std::size_t> listeners;
  for (std::uint64_t write = 0; write < writes; ++write) {
    const Person row = updates.next();
    Edition& edition = editions[static_cast<std::size_t>(row.id)];
    listeners.clear();
    audience.add_matching(person(row.id, edition, max_cities), listeners);
    audience.add_matching(row, listeners);
    edition = updates.edition;
    std::ranges::sort(listeners);
    events += listeners.size() - std::ranges::unique(listeners).size();
  }
  return events;
}

void update_with_listeners(Contest& contest, const Audience& audience) {
  // The second core is for the grid's callback thread.
  run_on(Cores::both);
  const auto writes = static_cast<std::uint64_t>(contest.length().count() * 4e6);
  Tally delivered;
  const Grid followed_grid = Grid::in_memory();
  const Grid quiet_grid = Grid::in_memory();
  const Space followed = load(people_in(followed_grid), max_cities);
  const Space quiet = load(people_in(quiet_grid), max_cities);

  std::vector<Listener> listeners;
  const Seconds subscribing = time_of([&] {
    for (std::size_t listener = 0; listener < listener_count; ++listener) {
      listeners.push_back(followed.listen(audience.filter(listener),
                                          [&](const Event&) { delivered.add(); },
                                          {.scope = TimeScope::new_entries}));
    }
    // Each begins with `synced`.
    delivered.await(listener_count);
  });

  Updates followed_updates;
  Updates quiet_updates;
  std::vector<Edition> editions(population);
  std::uint64_t events = 0;
  contest.add_ours("With listeners", [&] {
    events += foresee_events(audience, followed_updates, writes, editions);
    const Meter meter;
    followed_updates.apply(followed, writes);
    delivered.await(listener_count + events);
    return meter.rate(writes);
  });
  contest.add_peer("With none", [&] {
    const Meter meter;
    quiet_updates.apply(quiet, writes);
    return meter.rate(writes);
  });
  contest.run();
  require_person(quiet.get(0), person(0, editions.front(), max_cities));

  const Seconds closing = time_of([&] { listeners.clear(); });
  contest.add_remark(fmt::format(
      "{:.2f} events in 100 writes; a listener takes {:.1f} µs to start and {:.1f} µs to close",
      100.0 * static_cast<double>(events) / followed_updates.edition,
      subscribing.count() * 1e6 / listener_count, closing.count() * 1e6 / listener_count));
}

}  // namespace

void threshold_listeners(Contest& contest) { update_with_listeners(contest, thresholds); }

void mixed_listeners(Contest& contest) {
  update_with_listeners(contest, {mixed_filter, add_mixed_matching});
}

}  // namespace tuplegrid::bench
