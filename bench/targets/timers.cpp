// A million delayed entries and a million expiring ones: what they cost while they wait, and when
// their time comes.

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "bench/harness/grids.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

using namespace std::chrono_literals;

Timestamp in(Seconds time) {
  return std::chrono::time_point_cast<Timestamp::duration>(std::chrono::system_clock::now() + time);
}

/// A keyed space and a queue that has a TAKE browser, each with the whole population.
class TimedSpaces {
 public:
  TimedSpaces(const Grid& grid, const PutOptions& delayed, const PutOptions& expiring)
      : grid_(grid),
        queue_(queue_in(grid)),
        cache_(people_in(grid, "cache")),
        browser_(queue_.take_browser({}, {.timeout = no_wait})) {
    put_people(queue_, {0, population}, delayed);
    put_people(cache_, {0, population}, expiring);
  }

  void require_waiting() {
    require(info(queue_).delayed == population && !browser_.next(), "an entry fell due early");
    require(info(cache_).entries == population, "an entry expired early");
  }

  /// By the grid's own counts, which fall as it does the work. A query would hide overdue entries.
  void await_done() {
    const auto limit = Clock::now() + 1min;
    while (info(queue_).ready < population || info(cache_).entries > 0) {
      require(Clock::now() < limit, "entries didn't fall due, or didn't expire");
      std::this_thread::sleep_for(5ms);
    }
    require_person(browser_.next(), person(0));
  }

  void drop() {
    browser_.close();
    grid_.drop(queue_.name());
    grid_.drop(cache_.name());
  }

 private:
  SpaceInfo info(const Space& space) const {
    for (SpaceInfo& info : grid_.spaces()) {
      if (info.definition.name == space.name()) return std::move(info);
    }
    throw std::runtime_error("a space is missing");
  }

  const Grid& grid_;
  Space queue_;
  Space cache_;
  Browser browser_;
};

/// A time to live runs from the due time, which is the way to give many entries one end.
TimedSpaces timed_for(const Grid& grid, Timestamp instant) {
  return {grid, {.at = instant}, {.ttl = 1ms, .at = instant - 1ms}};
}

}  // namespace

void idle_timers(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  TimedSpaces spaces(grid, {.delay = 1h}, {.ttl = 1h});
  contest.add_ours("Tuplegrid", [&] { return measure_idling(5 * contest.length(), server.id()); });
  contest.run_cold();
  spaces.require_waiting();
}

void get_during_timers(Contest& contest) {
  const GridServer server;
  const Grid grid = server.connect();
  const Grid disturber = server.connect(unpolled);
  const Space people = load(people_in(grid));
  // The instant is chosen before the entries are put, so a rehearsal finds how long that takes.
  const Seconds notice = 2 * time_of([&] { timed_for(disturber, in(1h)).drop(); });

  double worst = 0;
  Seconds longest{};
  contest.add_ours("Tuplegrid", [&] {
    const Timestamp instant = in(notice);
    TimedSpaces spaces = timed_for(disturber, instant);
    // The gets start just ahead, so that they meet a stall at the instant itself.
    const Timestamp start = instant - 3ms;
    require(in(0s) < start, "the entries weren't all put in time");
    spaces.require_waiting();
    std::this_thread::sleep_until(start);
    const Sample sample = time_gets_during(server, people, [&] { spaces.await_done(); });
    longest = std::max<Seconds>(longest, in(0s) - instant);
    worst = std::max(worst, sample.worst_microseconds.value_or(0));
    spaces.drop();
    return sample;
  });
  contest.run_cold();
  contest.add_remark(fmt::format("Of all runs, the worst get took {:.0f} µs", worst));
  contest.add_remark(fmt::format("All were due or gone within {:.2f} s", longest.count()));
}

}  // namespace tuplegrid::bench
