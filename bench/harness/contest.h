#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/measure.h"

namespace tuplegrid::bench {

struct Unit {
  std::string_view name;
  bool higher_is_better;
};

namespace units {
inline constexpr Unit operations{"ops/s", true};
inline constexpr Unit entries{"entries/s", true};
inline constexpr Unit events{"events/s", true};
inline constexpr Unit rows{"rows/s", true};
inline constexpr Unit microseconds{"µs", false};
inline constexpr Unit seconds{"s", false};
inline constexpr Unit bytes{"bytes", false};
inline constexpr Unit percent{"%", false};
}  // namespace units

/// With neither, a row is only shown.
struct Target {
  /// How many times better than the best peer we mean to be.
  std::optional<double> ratio{};
  /// A fixed figure that stands in for a peer.
  std::optional<double> bound{};
};

/// What a row of the table is about.
struct Heading {
  std::string id;
  std::string work;
  Unit unit;
  Target target;
};

struct Settings {
  bool is_quick = false;
  /// Only our sides run, as for a profile.
  bool is_alone = false;
  /// How often each side is timed, in place of the usual number.
  std::optional<int> runs{};
};

/// One way to do a benchmark's work, and how it fared.
struct Side {
  std::string name;
  bool ours = false;
  std::function<Sample()> run;
  /// Ascending by value.
  std::vector<Sample> samples{};

  const Sample& median() const { return samples[samples.size() / 2]; }
};

/// The sides of one benchmark. A workload sets them up, enters them, and calls `run` while what
/// they refer to is alive. Our best side is then compared with the best peer.
class Contest {
 public:
  using Report = void (*)(const Contest&);

  Contest(Heading heading, Settings settings, Report report)
      : heading_(std::move(heading)), settings_(settings), report_(report) {}

  bool is_quick() const { return settings_.is_quick; }

  /// How long one run of a side should take.
  Seconds length() const { return Seconds(is_quick() ? 0.2 : 1.0); }

  /// Each program of this name on PATH. If there is none, the report says so.
  std::vector<std::filesystem::path> find_peer(const std::string& program);

  void add_ours(std::string name, std::function<Sample()> run);
  void add_peer(std::string name, std::function<Sample()> run);
  void add_missing(std::string peer) { missing_.push_back(std::move(peer)); }
  void add_remark(std::string remark) { remarks_.push_back(std::move(remark)); }

  /// Runs the sides in turn, again and again, so that a drift in the machine's speed hits all.
  void run();

  /// The same without a first round to warm up, for sides that start afresh each time.
  void run_cold();

  /// The same for a figure that doesn't depend on timing, which a quick contest takes just once.
  void run_untimed();

  /// For sides that have just one figure to give.
  void run_once();

  /// Reports the sides that have run as a row of their own, "ID-PART", and makes room for others.
  /// That lets several rows share a setup.
  void report_part(std::string_view part, std::string work, std::optional<Unit> unit = {});

  const Heading& heading() const { return heading_; }
  const std::vector<Side>& sides() const { return sides_; }
  const std::vector<std::string>& missing() const { return missing_; }
  const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  void run_rounds(int rounds);

  Heading heading_;
  Settings settings_;
  Report report_;
  std::vector<Side> sides_;
  std::vector<std::string> missing_;
  std::vector<std::string> remarks_;
};

struct Benchmark {
  Heading heading;
  /// It starts on the client's core.
  std::function<void(Contest&)> workload;
};

/// A workload that takes more than its contest, with those arguments.
template <class Workload, class... Choices>
std::function<void(Contest&)> with(Workload workload, Choices... choices) {
  return [=](Contest& contest) { workload(contest, choices...); };
}

}  // namespace tuplegrid::bench
