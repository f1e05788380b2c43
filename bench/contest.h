#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/measure.h"

namespace tuplegrid::bench {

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
  explicit Contest(bool quick) : quick_(quick) {}

  bool is_quick() const { return quick_; }

  /// How long one run of a side should take.
  Seconds length() const { return Seconds(quick_ ? 0.2 : 1.0); }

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

  const std::vector<Side>& sides() const { return sides_; }
  const std::vector<std::string>& missing() const { return missing_; }
  const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  void run_rounds(int rounds);

  bool quick_;
  std::vector<Side> sides_;
  std::vector<std::string> missing_;
  std::vector<std::string> remarks_;
};

}  // namespace tuplegrid::bench
