#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/filter/box.h"

// AND and OR for boxes. A list of boxes stands for the rows that lie in any of them.

namespace tuplegrid::engine {

void sort_distinct(std::vector<Value>& values);

/// Brings a constraint with sorted lists to its plainest form. False if no value can pass it.
bool normalise(Constraint& constraint);

/// The rows inside all the boxes, which are used up. Empty if there can be none.
std::optional<Box> intersection(std::span<Box> boxes);

/// The rows inside a box of each list.
std::vector<Box> intersection(std::span<const Box> left, std::span<const Box> right);

/// Merges boxes that differ only in the listed values of one column, and drops those that a box
/// with no constraints makes needless.
void merge_alternatives(std::vector<Box>& boxes);

/// About how much memory the boxes take.
std::size_t bytes_of(std::span<const Box> boxes);

}  // namespace tuplegrid::engine
