#pragma once

// How the patterns lay their data out in spaces, and write it.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

/// The label that says which pattern a space belongs to.
inline const std::string pattern_label = "pattern";

/// Names the space "KIND:NAME", and labels it with its kind.
Definition define(std::string_view kind, std::string_view name, std::vector<Field> fields,
                  std::vector<std::string> key, SpaceOptions options);

/// A value of any type lies in one of eight fields, so the grid checks it and filters can see it.
/// These add those fields after the others, choose the field for a value, and read it back.
std::vector<Field> and_any_value(std::vector<Field> fields);
FieldView as_any_value(ValueView value);
Value any_value_in(const Tuple& tuple);
std::optional<Value> any_value_in(const std::optional<Entry>& entry);

/// Oldest-first order is strict only within a shard. A bag that is distributed by this field, and
/// has `lane_of(space)` in each entry, lies on one.
inline const Field lane_field{"lane", Type::integer, true};
FieldView lane_of(const Space& space);

/// The tuple without a field that is the pattern's own.
Tuple without_field(const Tuple& tuple, std::string_view name);

/// Puts unless the key was written since it was read as `seen`.
bool put_over(const Space& space, const std::optional<Entry>& seen, TupleView tuple,
              const PutOptions& options = {});

/// Throws the first error among the results.
std::vector<Result> run_all(Batch& batch);

/// Runs `work` in a transaction until that commits. The first try is optimistic.
void transact(const Grid& grid, const std::function<void(Transaction&)>& work,
              const TransactionOptions& retries = {});

}  // namespace tuplegrid::patterns
