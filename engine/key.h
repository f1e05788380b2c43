#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/ids.h"
#include "engine/value/row.h"
#include "engine/value/schema.h"

namespace tuplegrid::engine {

/// A view of a key, either within a whole row or as a row of its own, with the hash by which this
/// process looks it up. That hash has a secret seed, so nobody can choose keys that collide.
class KeyRef {
 public:
  KeyRef() = default;
  /// Without a schema, the row is the key.
  KeyRef(Row row, const Schema* schema);
  static KeyRef within(Row row, const Schema& schema) { return {row, &schema}; }
  static KeyRef alone(Row key) { return {key, nullptr}; }

  std::size_t size() const { return size_; }
  std::uint64_t hash() const { return hash_; }
  std::string_view raw(std::size_t part) const { return row_.raw(column(part)); }
  ValueView value(std::size_t part, Type type) const { return row_.value(column(part), type); }

  bool is_key_of(Row row, std::span<const Column> key_columns) const {
    for (std::size_t part = 0; part < size_; ++part) {
      if (raw(part) != row.raw(key_columns[part])) return false;
    }
    return true;
  }

  bool operator==(const KeyRef& other) const {
    for (std::size_t part = 0; part < size_; ++part) {
      if (raw(part) != other.raw(part)) return false;
    }
    return true;
  }

  /// Appends the key as a row of its own. Equal keys give equal bytes.
  Row append_to(Buffer& out) const;
  std::string bytes() const;

 private:
  friend class OwnKey;

  KeyRef(Row key, std::uint64_t hash) : row_(key), size_(key.columns()), hash_(hash) {}
  std::size_t column(std::size_t part) const { return columns_ != nullptr ? columns_[part] : part; }

  Row row_;
  const Column* columns_ = nullptr;
  std::size_t size_ = 0;
  std::uint64_t hash_ = 0;
};

/// A key of its own, for a map in which a KeyRef can be looked up as it is.
class OwnKey {
 public:
  explicit OwnKey(const KeyRef& key) : bytes_(key.bytes()), hash_(key.hash()) {}

  const std::string& bytes() const { return bytes_; }
  operator KeyRef() const { return {Row(bytes_.data()), hash_}; }

  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const KeyRef& key) const { return key.hash(); }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const KeyRef& left, const KeyRef& right) const { return left == right; }
  };

 private:
  std::string bytes_;
  std::uint64_t hash_;
};

/// Adds a value to a hash that is the same in every process and release, as partitions need.
std::uint64_t fixed_hash(ValueView value, std::uint64_t hash);

/// The partition of the entry whose distribution columns have the values that `value_in` gives.
template <class ValueIn>
PartitionId distribute(const Schema& schema, ValueIn value_in) {
  std::uint64_t hash = schema.is_undivided() ? fixed_hash(schema.name(), 0) : 0;
  for (const Column column : schema.distribution()) hash = fixed_hash(value_in(column), hash);
  return hash % partition_count;
}

/// The partition of the key whose parts `part` gives.
template <class Part>
PartitionId partition_of_key(const Schema& schema, Part part) {
  if (schema.is_bag()) return static_cast<std::uint64_t>(part(0).number()) % partition_count;
  return distribute(schema, [&](Column column) {
    std::size_t index = 0;
    while (schema.key()[index] != column) ++index;
    return part(index);
  });
}

Key key_values(const KeyRef& key, const Schema& schema);

/// The key as JSON, cut short if it is long, for a message.
std::string describe(const KeyRef& key, const Schema& schema);

}  // namespace tuplegrid::engine
