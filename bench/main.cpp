#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <vector>

#include "bench/harness/process.h"
#include "bench/harness/report.h"
#include "bench/shapes/shapes.h"
#include "bench/targets/catalog.h"

namespace tuplegrid::bench {
namespace {

constexpr std::string_view usage = R"(Usage: tuplegrid_bench [OPTIONS] [SET or ID…]

  --quick    Short runs, and five of each side in place of nine
  --runs N   That many runs of each side
  --alone    Our sides only, as for a profile
  --json     A line of JSON for each row

With no set or id, it runs the set `targets`.
)";

struct Set {
  std::string_view name;
  std::vector<Benchmark> benchmarks;
};

struct Options {
  Settings settings;
  bool json = false;
  std::vector<Benchmark> chosen;
};

void print_usage(const std::vector<Set>& sets) {
  fmt::print("{}", usage);
  for (const Set& set : sets) {
    fmt::print("\n{}\n", set.name);
    for (const auto& [heading, workload] : set.benchmarks) {
      fmt::print("  {:<18} {}\n", heading.id, heading.work);
    }
  }
}

/// Gives whether any has this name, or is in a set that has.
bool choose(std::string_view name, const std::vector<Set>& sets, std::vector<Benchmark>& chosen) {
  const std::size_t before = chosen.size();
  for (const Set& set : sets) {
    for (const Benchmark& benchmark : set.benchmarks) {
      if (name == set.name || name == benchmark.heading.id) chosen.push_back(benchmark);
    }
  }
  return chosen.size() > before;
}

std::optional<int> positive_number(std::string_view text) {
  int number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1) return std::nullopt;
  return number;
}

/// Gives whether every benchmark ran with right results. A missed target is no failure.
bool run(const Options& options) {
  bool all_ran = true;
  const Contest::Report report = options.json ? print_json : print_table_row;
  if (!options.json) print_table_header();
  for (const Benchmark& benchmark : options.chosen) {
    try {
      run_on(Cores::client);
      Contest contest(benchmark.heading, options.settings, report);
      benchmark.workload(contest);
      if (!contest.sides().empty()) report(contest);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{} failed: {}\n", benchmark.heading.id, error.what());
      all_ran = false;
    }
  }
  return all_ran;
}

int run_command(const std::vector<std::string_view>& arguments) {
  const std::vector<Set> sets{{"targets", target_benchmarks()},
                              {"chart", filter_benchmarks()},
                              {"coordination", pattern_benchmarks()},
                              {"shapes", shape_benchmarks()}};
  Options options;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--quick") {
      options.settings.is_quick = true;
    } else if (*argument == "--alone") {
      options.settings.is_alone = true;
    } else if (*argument == "--json") {
      options.json = true;
    } else if (*argument == "--runs") {
      if (++argument == arguments.end() || !(options.settings.runs = positive_number(*argument))) {
        fmt::print(stderr, "--runs needs a number above 0.\n");
        return 2;
      }
    } else if (*argument == "--help") {
      print_usage(sets);
      return 0;
    } else if (!choose(*argument, sets, options.chosen)) {
      fmt::print(stderr, "There is no set, id or option \"{}\". --help lists them.\n", *argument);
      return 2;
    }
  }
  if (options.chosen.empty()) options.chosen = sets.front().benchmarks;
  return run(options) ? 0 : 1;
}

}  // namespace
}  // namespace tuplegrid::bench

int main(int count, char** arguments) {
  // A peer that ends early should fail its own benchmark, not the whole run.
  std::signal(SIGPIPE, SIG_IGN);
  // Each row shows when it is done, also through a pipe.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return tuplegrid::bench::run_command({arguments + 1, arguments + count});
}
