#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/value.h"

namespace tuplegrid {

inline constexpr std::size_t max_fields = 1000;
inline constexpr std::size_t max_tuple_bytes = std::size_t{64} << 20;

struct Field {
  std::string name;
  Type type = Type::text;
  bool required = false;  ///< NOT NULL. Key fields always are.
  bool operator==(const Field&) const = default;
};

/// An ordered index serves equality and ranges on its leading fields; a hash index serves
/// equality on all its fields. An index never changes an answer.
enum class IndexKind : std::uint8_t { ordered, hash };

struct Index {
  std::vector<std::string> fields;
  IndexKind kind = IndexKind::ordered;
  bool operator==(const Index&) const = default;
};

using Labels = std::map<std::string, std::string>;

struct SpaceOptions {
  std::vector<Index> indexes{};
  /// The entries need never reach a disk.
  bool is_volatile = false;
  /// Entries with equal values here share a partition. Key fields, or in a bag any fields, which
  /// then can't be updated. By default, the whole key.
  std::vector<std::string> distribute_by{};
  /// Free text by which `Grid::spaces` finds the space.
  Labels labels{};
  bool operator==(const SpaceOptions&) const = default;
};

struct Definition {
  /// 1 to 128 bytes of UTF-8 without control characters. Case matters.
  std::string name;
  std::vector<Field> fields;
  /// The primary key's fields. Empty for a bag.
  std::vector<std::string> key{};
  SpaceOptions options{};
  bool operator==(const Definition&) const = default;
};

/// What can change while a space is in use. Adding what is there already changes nothing.
struct Alteration {
  /// Nullable fields, declared as in `Grid::create`.
  std::string add_fields{};
  std::vector<Index> add_indexes{};
  std::vector<Index> drop_indexes{};
};

struct SpaceInfo {
  Definition definition;
  std::uint64_t entries = 0;
  std::uint64_t locked = 0;
};

/// The fields and key as SQL, in the form that `Grid::create` takes.
std::string to_declaration(const Definition& definition);

/// The name as a filter must spell it: in double quotes, unless it is a plain word.
std::string quote_name(std::string_view name);

}  // namespace tuplegrid
