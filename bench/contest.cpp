#include "bench/contest.h"

#include <algorithm>

namespace tuplegrid::bench {

void Contest::add_ours(std::string name, std::function<Sample()> run) {
  sides_.push_back({std::move(name), true, std::move(run)});
}

void Contest::add_peer(std::string name, std::function<Sample()> run) {
  sides_.push_back({std::move(name), false, std::move(run)});
}

void Contest::run() {
  for (const Side& side : sides_) side.run();
  run_cold();
}

void Contest::run_cold() { run_rounds(quick_ ? 5 : 9); }

void Contest::run_untimed() {
  if (quick_) add_remark("One run of each side");
  run_rounds(quick_ ? 1 : 5);
}

void Contest::run_rounds(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (Side& side : sides_) side.samples.push_back(side.run());
  }
  for (Side& side : sides_) {
    std::ranges::sort(side.samples, {}, &Sample::value);
    side.run = nullptr;
  }
}

}  // namespace tuplegrid::bench
