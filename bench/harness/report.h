#pragma once

#include "bench/harness/contest.h"

namespace tuplegrid::bench {

void print_table_header();

/// A line with the verdict, and one below it for each side.
void print_table_row(const Contest& contest);

/// One line. A ratio above 1 is in our favour, and what is unknown is null.
void print_json(const Contest& contest);

}  // namespace tuplegrid::bench
