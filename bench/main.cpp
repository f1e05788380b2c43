#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <vector>

#include "bench/process.h"
#include "bench/report.h"
#include "bench/workloads.h"

namespace tuplegrid::bench {
namespace {

constexpr Unit operations{"ops/s", true};
constexpr Unit entries{"entries/s", true};
constexpr Unit rows{"rows/s", true};
constexpr Unit microseconds{"µs", false};
constexpr Unit seconds{"s", false};
constexpr Unit bytes{"bytes", false};
constexpr Unit percent{"%", false};

template <auto workload, auto... choices>
void with(Contest& contest) {
  workload(contest, choices...);
}

// clang-format off
const std::vector<Benchmark> benchmarks{
  {"S2", "Embedded updates, 100,000 threshold listeners", operations, {0.5}, threshold_listeners},
  {"S3", "The same on ranges, IN lists and ORs", operations, {0.25}, mixed_listeners},
  {"S4", "Served put, 4 connections × 64", operations, {2}, pipelined_puts},
  {"S5", "Served get, 4 connections × 64", operations, {2}, pipelined_gets},
  {"S6", "One blocking get, median", microseconds, {3}, blocking_get},
  {"S7", "Put to a remote listener's callback, median", microseconds, {2}, put_to_listener},
  {"S8", "Put, LOCK and complete in batches of 64", entries, {5}, put_lock_and_complete},
  {"S9", "Put and TAKE in batches of 64", entries, {3}, put_and_take},
  {"S10", "Filtered TAKE behind 1M other entries", entries, {0.8}, take_behind_backlog},
  {"S11", "Scan on three plain constraints", rows, {10}, plain_scan},
  {"S12", "Scan that SQLite must check", rows, {1.5}, computed_scan},
  {"S13", "Embedded get and put in turn", operations, {5}, embedded_gets_and_puts},
  {"S13-get", "Embedded get alone", operations, {5}, embedded_gets},
  {"S13-put", "Embedded put alone", operations, {5}, embedded_puts},
  {"S14", "Resident bytes an entry beyond the row's 104", bytes, {2}, resident_memory},
  {"S15", "Durable put, 4 connections × 64", operations, {2}, durable_puts},
  {"S16", "Restart with 10M entries until ready", seconds, {2}, restart},
  {"S17", "Put with one synchronous backup, 64 in flight", operations, {2}, replicated_puts},
  {"S19", "Python put and get, the worst of four", operations, {2}, python_calls},
  {"S20", "Durable import of 1M CSV rows, random keys", rows, {2}, import_random_keys},
  {"S20-ascending", "The same with ascending keys", rows, {2}, import_ascending_keys},
  {"connections", "Served get, 50 connections × 1", operations, {1}, many_connections},
  {"unpolled", "One blocking get with polling off, median", microseconds, {1}, blocking_get_unpolled},
  {"scan-pause", "Get during scans, p99.9", microseconds, {.bound = 2000}, get_during_scan},
  {"growth-pause", "Get while a table grows, p99.9", microseconds, {.bound = 2000}, get_during_growth},
  {"checkpoint-pause", "Get during a checkpoint of 10M entries, p99.9", microseconds, {.bound = 2000}, get_during_checkpoint},
  {"timers-pause", "Get while 1M fall due and 1M expire, p99.9", microseconds, {.bound = 2000}, get_during_timers},
  {"transfer-pause", "Get while a fourth member joins, p99.9", microseconds, {.bound = 2000}, get_during_transfer},
  {"killed", "The longest put when a member is killed", seconds, {.bound = 3}, with<failover, Failure::killed>},
  {"frozen", "The longest put when a member is frozen", seconds, {.bound = 8}, with<failover, Failure::frozen>},
  {"idle", "CPU of an idle server and its client", percent, {.bound = 1}, idle_cpu},
  {"timers-idle", "The same with 1M delayed and 1M expiring", percent, {.bound = 1}, idle_timers},
  {"shards", "Embedded put, two shards against one", operations, {1.7}, two_shards},
  {"linda", "Linda write and take, embedded", operations, {10}, with<linda_beside_rinda, Place::embedded, Asking::same_template>},
  {"linda-new", "Linda write and take, embedded, new templates", operations, {10}, with<linda_beside_rinda, Place::embedded, Asking::new_template>},
  {"linda-net", "Linda write and take, served", operations, {10}, with<linda_beside_rinda, Place::served, Asking::same_template>},
  {"linda-net-new", "Linda write and take, served, new templates", operations, {10}, with<linda_beside_rinda, Place::served, Asking::new_template>},
  {"linda-1M", "Linda among 1M, embedded", operations, {0.5}, with<linda_among_a_million, Place::embedded, Asking::same_template>},
  {"linda-1M-new", "Linda among 1M, embedded, new templates", operations, {0.5}, with<linda_among_a_million, Place::embedded, Asking::new_template>},
  {"linda-1M-net", "Linda among 1M, served", operations, {0.5}, with<linda_among_a_million, Place::served, Asking::same_template>},
  {"linda-1M-net-new", "Linda among 1M, served, new templates", operations, {0.5}, with<linda_among_a_million, Place::served, Asking::new_template>},
  {"near-cache", "Near-cache hit against a served get", operations, {50}, near_cache_hit},
  {"patterns", "Each pattern, embedded", operations, {}, with<each_pattern, Place::embedded>},
  {"patterns-net", "Each pattern, served", operations, {}, with<each_pattern, Place::served>},
};
// clang-format on

struct Options {
  bool quick = false;
  bool json = false;
  std::vector<Benchmark> chosen;
};

void print_usage(std::FILE* out) {
  fmt::print(out, "Usage: tuplegrid_bench [--quick] [--json] [ID…]\n\n");
  for (const Benchmark& benchmark : benchmarks) {
    fmt::print(out, "  {:<16} {}\n", benchmark.id, benchmark.work);
  }
}

/// Gives whether every benchmark ran with right results. A missed target is no failure.
bool run(const Options& options) {
  bool all_ran = true;
  if (!options.json) print_table_header();
  for (const Benchmark& benchmark : options.chosen) {
    try {
      run_on(Cores::client);
      Contest contest(options.quick);
      benchmark.workload(contest);
      (options.json ? print_json : print_table_row)(benchmark, contest);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{} failed: {}\n", benchmark.id, error.what());
      all_ran = false;
    }
    std::fflush(stdout);
  }
  return all_ran;
}

int run_command(const std::vector<std::string_view>& arguments) {
  Options options;
  for (const std::string_view argument : arguments) {
    const auto named = std::ranges::find(benchmarks, argument, &Benchmark::id);
    if (named != benchmarks.end()) {
      options.chosen.push_back(*named);
    } else if (argument == "--quick") {
      options.quick = true;
    } else if (argument == "--json") {
      options.json = true;
    } else if (argument == "--help") {
      print_usage(stdout);
      return 0;
    } else {
      fmt::print(stderr, "There is no benchmark or option \"{}\".\n", argument);
      print_usage(stderr);
      return 2;
    }
  }
  if (options.chosen.empty()) options.chosen = benchmarks;
  return run(options) ? 0 : 1;
}

}  // namespace
}  // namespace tuplegrid::bench

int main(int count, char** arguments) {
  // A peer that ends early should fail its own benchmark, not the whole run.
  std::signal(SIGPIPE, SIG_IGN);
  return tuplegrid::bench::run_command({arguments + 1, arguments + count});
}
