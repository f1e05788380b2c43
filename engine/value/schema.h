#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/row.h"
#include "tuplegrid/definition.h"

namespace tuplegrid::engine {

/// Names one space for the life of its grid. A space made again under the same name gets another.
using SpaceId = std::uint32_t;

/// One version of a space's definition, checked and laid out in columns. A bag has its `_id` as
/// column 0, before the declared fields. Later versions only add columns. Immutable.
class Schema {
 public:
  /// Throws `invalid_definition`.
  explicit Schema(Definition definition, SpaceId id = 0, std::uint32_t version = 1);

  /// With each name spelt as its field is, key fields required and no index twice.
  const Definition& definition() const { return definition_; }
  const std::string& name() const { return definition_.name; }
  SpaceId id() const { return id_; }
  std::uint32_t version() const { return version_; }
  bool is_bag() const { return definition_.key.empty(); }

  std::span<const Field> columns() const { return columns_; }
  Type type(std::size_t column) const { return columns_[column].type; }
  ValueView value(Row row, std::size_t column) const { return row.value(column, type(column)); }

  /// The column of the first declared field.
  Column first_field() const { return is_bag() ? 1 : 0; }
  std::span<const Column> key() const { return key_; }

  /// Whether all entries share one partition, which the space's name chooses.
  bool is_undivided() const { return undivided_; }

  /// Whether a new entry may go to any partition.
  bool is_scattered() const { return distribution_.empty() && !undivided_; }

  std::optional<Column> serial_column() const { return serial_column_; }

  /// The columns outside the key that a put or an update must not change.
  std::span<const Column> fixed_columns() const { return fixed_columns_; }

  /// The columns that choose the partition, if any do.
  std::span<const Column> distribution() const { return distribution_; }

  /// Looks a name up, ignoring ASCII case.
  std::optional<Column> find(std::string_view name) const;

  /// The columns of names that all exist. Throws `invalid_definition`.
  std::vector<Column> columns_of(const std::vector<std::string>& names) const;

  /// A message that says that there is no such field, and suggests the nearest.
  std::string unknown_field(std::string_view name) const;

 private:
  void lay_out_columns();
  void resolve_names();
  void place_entries();
  void check_options() const;
  std::vector<Column> resolve(std::vector<std::string>& names) const;

  Definition definition_;
  SpaceId id_;
  std::uint32_t version_;
  std::vector<Field> columns_;
  std::vector<Column> key_;
  std::vector<Column> distribution_;
  bool undivided_ = false;
  std::optional<Column> serial_column_;
  std::vector<Column> fixed_columns_;
  absl::flat_hash_map<std::string, Column> by_folded_name_;
};

/// For the name of a group or a grid, which becomes part of paths. Throws `invalid_definition`.
void check_plain_name(std::string_view name, std::string_view of_what);

/// Whether two field names are the same, ignoring ASCII case.
bool same_name(std::string_view left, std::string_view right);

}  // namespace tuplegrid::engine
