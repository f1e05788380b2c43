#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/duration.h"
#include "tuplegrid/value.h"

namespace tuplegrid {

inline constexpr std::size_t max_fields = 1000;
/// The largest tuple, unless a member sets another size, and the most that it can set.
inline constexpr std::size_t default_max_tuple_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_tuple_bytes = std::size_t{512} << 20;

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

enum class Eviction : std::uint8_t {
  none,  ///< A put that finds no room throws `full`.
  lru,   ///< It evicts the unlocked entries that were put, or read by key, longest ago.
};

/// What a dead letter has besides its entry's fields: a TEXT, an INTEGER and a TIMESTAMP.
inline constexpr std::string_view dead_letter_reason = "_reason";
inline constexpr std::string_view dead_letter_deliveries = "_deliveries";
inline constexpr std::string_view dead_letter_failed_at = "_failed_at";

struct SpaceOptions {
  /// Up to 64.
  std::vector<Index> indexes{};
  /// The entries need never reach a disk.
  bool is_volatile = false;
  /// Entries with equal values here share a partition. Key fields, or in a bag any fields, which
  /// then can't be updated. By default, the whole key.
  std::vector<std::string> distribute_by{};
  /// Free text by which `Grid::spaces` finds the space.
  Labels labels{};

  /// How long an entry lives after its put, unless the put says otherwise.
  std::optional<Duration> ttl{};
  /// The most entries. Up to 65,536 that is exact, and the space lies on one shard. A larger one,
  /// a dead-letter space, or one with `distribute_by`, is shared out evenly, and each shard can be
  /// full by itself.
  std::optional<std::uint64_t> capacity{};
  /// What happens at the capacity, and at the member's memory limit.
  Eviction evict = Eviction::none;

  /// An entry whose last LOCK delivery ends without `complete` moves to the dead-letter space: a
  /// bag that is created with this one. Both options or neither.
  std::optional<std::uint32_t> max_deliveries{};
  std::string dead_letter{};
  /// How long an entry waits after `fail`. It doubles with each delivery.
  Duration back_off = std::chrono::seconds(1);
  Duration max_back_off = std::chrono::minutes(5);
  /// A field that can't be updated. Of the entries with one value there, other than NULL, only the
  /// oldest is available to TAKE and LOCK browsers. In a keyed space it should be a key field, or
  /// the space lies on one shard.
  std::string serial_by{};

  /// In a cluster, the members that seed this group hold the space. Spaces of one group with equal
  /// distribution values share a partition.
  std::string group = "default";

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
  /// Each entry is one of these. Ready ones include those that wait behind another by `serial_by`.
  std::uint64_t ready = 0;
  std::uint64_t delayed = 0;
  std::uint64_t locked = 0;
  /// Their last delivery failed, and the dead-letter space couldn't take them.
  std::uint64_t undeliverable = 0;
  /// What its entries and indexes take.
  std::uint64_t bytes = 0;
  /// Puts, takes, locks and other changes, since the members that hold it started.
  std::uint64_t changes = 0;
};

/// The fields and key as SQL, in the form that `Grid::create` takes.
std::string to_declaration(const Definition& definition);

/// The name as a filter must spell it: in double quotes, unless it is a plain word.
std::string quote_name(std::string_view name);

}  // namespace tuplegrid
