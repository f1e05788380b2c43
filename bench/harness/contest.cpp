#include "bench/harness/contest.h"

#include <algorithm>

#include "bench/harness/process.h"

namespace tuplegrid::bench {

std::vector<std::filesystem::path> Contest::find_peer(const std::string& program) {
  if (settings_.is_alone) return {};
  std::vector<std::filesystem::path> programs = find_programs(program);
  if (programs.empty()) add_missing(program);
  return programs;
}

void Contest::add_ours(std::string name, std::function<Sample()> run) {
  sides_.push_back({std::move(name), true, std::move(run)});
}

void Contest::add_peer(std::string name, std::function<Sample()> run) {
  if (!settings_.is_alone) sides_.push_back({std::move(name), false, std::move(run)});
}

void Contest::run() {
  for (const Side& side : sides_) side.run();
  run_cold();
}

void Contest::run_cold() { run_rounds(settings_.runs.value_or(is_quick() ? 5 : 9)); }

void Contest::run_untimed() { is_quick() ? run_once() : run_rounds(settings_.runs.value_or(5)); }

void Contest::run_once() {
  add_remark("One run of each side");
  run_rounds(1);
}

void Contest::report_part(std::string_view part, std::string work, std::optional<Unit> unit) {
  Contest row = *this;
  row.heading_.id.append("-").append(part);
  row.heading_.work = std::move(work);
  row.heading_.unit = unit.value_or(heading_.unit);
  report_(row);
  sides_.clear();
  remarks_.clear();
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
