#pragma once

#include <vector>

#include "bench/harness/contest.h"

namespace tuplegrid::bench {

// Features on shapes that no target names, each beside a peer or beside our own plain case.

std::vector<Benchmark> layout_shapes();
std::vector<Benchmark> query_shapes();
std::vector<Benchmark> write_shapes();
std::vector<Benchmark> listener_shapes();
std::vector<Benchmark> interface_shapes();

inline std::vector<Benchmark> shape_benchmarks() {
  std::vector<Benchmark> all;
  for (const auto kind :
       {layout_shapes, query_shapes, write_shapes, listener_shapes, interface_shapes}) {
    for (Benchmark& benchmark : kind()) all.push_back(std::move(benchmark));
  }
  return all;
}

}  // namespace tuplegrid::bench
