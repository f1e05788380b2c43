#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

template <class Item>
class BrowserPool;

struct BlobItem {
  std::string bytes;
  /// Their names come back in lower case.
  Tuple properties;
};

struct BlobOptions {
  bool is_volatile = false;
  /// Properties that get an index, and that may then have this type alone.
  std::map<std::string, Type> indexed{};
  Labels labels{};
};

/// What `BlobSpace::find` looks for. What is left out matches everything.
struct BlobSearch {
  std::optional<std::string> name{};
  Labels labels{};
  std::optional<bool> is_volatile{};
};

/// Any bytes, each with up to 1,000 properties that need no declaration: BOOLEAN, INTEGER, DOUBLE
/// or TEXT. Cheap to copy, and thread-safe.
///
/// A selector is a filter on properties, in which a missing one is NULL: `{"size > ?", 9}`.
class BlobSpace {
 public:
  /// Throws `definition_conflict` if it exists with other options.
  BlobSpace(const Grid& grid, std::string_view name, const BlobOptions& options = {});

  /// The blob spaces that exist and match, by name.
  static std::vector<BlobSpace> find(const Grid& grid, const BlobSearch& search = {});

  /// The selector for blobs that have all of these properties, with these values.
  static Filter having(TupleView properties);

  const std::string& name() const { return name_; }
  const BlobOptions& options() const { return *options_; }

  void put(std::string_view bytes, TupleView properties = Tuple()) const;

  /// Removes the oldest matching blob, waiting up to `timeout` for there to be one.
  std::optional<BlobItem> take(const Filter& selector = {}, Duration timeout = no_wait) const;

  std::uint64_t count(const Filter& selector = {}) const;

  const Space& space() const { return space_; }

 private:
  BlobSpace(Space space, const Definition& definition);
  explicit BlobSpace(const Space& space) : BlobSpace(space, space.definition()) {}

  Space space_;
  std::string name_;
  std::shared_ptr<const BlobOptions> options_;
  std::shared_ptr<BrowserPool<Entry>> browsers_;
};

}  // namespace tuplegrid::patterns
