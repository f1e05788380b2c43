#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/filter/box.h"
#include "engine/filter/expression.h"

namespace tuplegrid::engine {

class Database;
struct Phrase;

/// A condition `computed = constant` that every match of a filter meets, such as `doc ->> 'a' = 7`.
/// Boxes can't tell such filters apart. But a row's computed value can be worked out once for all
/// of them, and those with that constant looked up.
class Equation {
 public:
  /// Empty unless the condition is one.
  static std::optional<Equation> of(const Phrase& condition);

  void prepare(Database& database, std::span<const Box> boxes);

  /// Equal for two filters of a space only if they have the same boxes and compute the same. It is
  /// no filter's identity.
  const std::string& family() const { return family_; }

  std::uint64_t constants_hash() const { return constants_hash_; }

  /// That of any constant which the row meets. Empty if it fails on the row, or is too costly.
  std::optional<std::uint64_t> hash_for(Row row) const;

 private:
  Expression computed_;
  std::uint64_t constants_hash_ = 0;
  std::string family_;
};

}  // namespace tuplegrid::engine
