// Embedded updates under many different filters. About one write in a hundred concerns a listener,
// and a run ends when its last event has been delivered.

#include <fmt/core.h>

#include <algorithm>

#include "bench/harness/grids.h"
#include "bench/peers/jvm.h"
#include "bench/targets/workloads.h"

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
  std::size_t cities;
  RandomKeys keys{};
  Edition edition = 0;

  Person next() { return person(keys.next(), ++edition, cities); }
};

/// A loaded space in a grid of its own, with as many cities as listeners.
class FollowedSpace {
 public:
  FollowedSpace(const Audience& audience, std::size_t listeners)
      : audience_(audience),
        updates_{listeners > 0 ? listeners : max_cities},
        expected_(listeners) {
    load(people_, updates_.cities);
    starting_ = time_of([&] {
      for (std::size_t listener = 0; listener < listeners; ++listener) {
        listeners_.push_back(people_.listen(audience.filter(listener),
                                            [this](const Event&) { delivered_.add(); },
                                            {.scope = TimeScope::new_entries}));
      }
      // Each begins with `synced`.
      delivered_.await(expected_);
    });
  }

  Sample run(Seconds length) {
    const auto writes = static_cast<std::uint64_t>(length.count() * 4e6);
    foresee(writes);
    const Meter meter;
    for (std::uint64_t write = 0; write < writes; ++write) people_.put(updates_.next());
    delivered_.await(expected_);
    const Sample sample = meter.rate(writes);
    require_person(people_.get(0), person(0, editions_.front(), updates_.cities));
    return sample;
  }

  /// Closes the listeners, and tells what they got and what they cost.
  std::string close() {
    const auto count = static_cast<double>(listeners_.size());
    const Seconds closing = time_of([&] { listeners_.clear(); });
    return fmt::format(
        "{:.2f} events in 100 writes; a listener takes {:.1f} µs to start and {:.1f} µs to close",
        100 * (static_cast<double>(expected_) - count) / updates_.edition,
        starting_.count() * 1e6 / count, closing.count() * 1e6 / count);
  }

 private:
  /// Counts the events that the next writes must cause.
  void foresee(std::uint64_t writes) {
    Updates updates = updates_;
    std::vector<std::size_t> matching;
    for (std::uint64_t write = 0; write < writes; ++write) {
      const Person row = updates.next();
      Edition& edition = editions_[static_cast<std::size_t>(row.id)];
      matching.clear();
      audience_.add_matching(person(row.id, edition, updates.cities), matching);
      audience_.add_matching(row, matching);
      edition = updates.edition;
      std::ranges::sort(matching);
      if (!listeners_.empty()) expected_ += matching.size() - std::ranges::unique(matching).size();
    }
  }

  Audience audience_;
  Updates updates_;
  std::vector<Edition> editions_ = std::vector<Edition>(population);
  std::uint64_t expected_;
  Seconds starting_{};
  Tally delivered_;
  Grid grid_ = Grid::in_memory();
  Space people_ = people_in(grid_);
  std::vector<Listener> listeners_;
};

void compare_with_none(Contest& contest, const Audience& audience) {
  // The second core is for the grid's callback thread.
  run_on(Cores::both);
  FollowedSpace followed(audience, listener_count);
  FollowedSpace quiet(audience, 0);
  contest.add_ours("With listeners", [&] { return followed.run(contest.length()); });
  contest.add_peer("With none", [&] { return quiet.run(contest.length()); });
  contest.run();
  contest.add_remark(followed.close());
}

std::deque<JvmPeer> start_followed_peers(Contest& contest) {
  return start_jvm_peers(contest, {"hazelcast-followed", "ignite"});
}

/// The peers keep the listeners that they have, and get more.
void compare_with_peers(Contest& contest, std::deque<JvmPeer>& peers, std::size_t listeners) {
  run_on(Cores::both);
  FollowedSpace followed(thresholds, listeners);
  contest.add_ours("Tuplegrid", [&] { return followed.run(contest.length()); });
  for (JvmPeer& peer : peers) {
    if (!peer.listen(listeners)) {
      contest.add_remark(peer.name() + " didn't start that many listeners within a minute");
      continue;
    }
    peer.warm_up("put", 2.5 * contest.length());
    contest.add_peer(peer.name(), [&] { return peer.run("put", contest.length()); });
  }
  contest.run();
  if (listeners == 0) return;
  contest.add_remark(followed.close());
  contest.add_remark("The peers deliver half as many: none for an entry that stops matching");
}

}  // namespace

void listeners_beside_peers(Contest& contest) {
  std::deque<JvmPeer> peers = start_followed_peers(contest);
  compare_with_peers(contest, peers, 10'000);
}

// With 100,000, Ignite runs out of heap.
void ever_more_listeners(Contest& contest) {
  std::deque<JvmPeer> peers = start_followed_peers(contest);
  for (const std::size_t count : {0, 1, 10, 100, 1000, 10'000}) {
    compare_with_peers(contest, peers, count);
    contest.report_part(std::to_string(count), fmt::format("Embedded updates, {} filters", count));
  }
}

void threshold_listeners(Contest& contest) { compare_with_none(contest, thresholds); }

void mixed_listeners(Contest& contest) {
  compare_with_none(contest, {mixed_filter, add_mixed_matching});
}

}  // namespace tuplegrid::bench
