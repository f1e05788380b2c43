#pragma once

#include <optional>
#include <string_view>

#include "bench/contest.h"

namespace tuplegrid::bench {

struct Unit {
  std::string_view name;
  bool higher_is_better;
};

struct Target {
  /// How many times better than the best peer we mean to be.
  double ratio = 1;
  /// A fixed figure that stands in for a peer.
  std::optional<double> bound{};
};

struct Benchmark {
  std::string_view id;
  std::string_view work;
  Unit unit;
  Target target;
  void (*workload)(Contest&);
};

void print_table_header();

/// A line with the verdict, and one below it for each side.
void print_table_row(const Benchmark& benchmark, const Contest& contest);

/// One line. A ratio above 1 is in our favour, and what is unknown is null.
void print_json(const Benchmark& benchmark, const Contest& contest);

}  // namespace tuplegrid::bench
