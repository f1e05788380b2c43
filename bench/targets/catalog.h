#pragma once

#include <vector>

#include "bench/harness/contest.h"

namespace tuplegrid::bench {

/// The twenty speed targets, and the bounds.
std::vector<Benchmark> target_benchmarks();

/// The write rate against the number of live filters, which chart.py draws.
std::vector<Benchmark> filter_benchmarks();

std::vector<Benchmark> pattern_benchmarks();

}  // namespace tuplegrid::bench
