#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

struct StoreWrite {
  Key key;
  /// Empty to remove the key.
  std::optional<Tuple> tuple;
};

/// Where the tuples of a keyed space live outside the grid. Its calls come from several threads at
/// once, and throw to fail.
class BackingStore {
 public:
  using Collect = std::function<std::vector<StoreWrite>()>;

  virtual ~BackingStore() = default;

  virtual std::optional<Tuple> load(const Key& key) = 0;

  /// Shuts out every other saver, in any process; then calls `collect`; then makes those writes
  /// durable. In that order, a slow saver can't put an old value over a new one. A write may come
  /// again.
  virtual void save(const Collect& collect) = 0;

  /// Throws if the store could never hold this key, so that its write is refused at once.
  virtual void check(const Key& /*key*/) const {}
};

/// A table with a column for each field, and the same key. It is made if it is missing, and may
/// have more columns. Dates and timestamps are ISO 8601 text.
std::shared_ptr<BackingStore> sqlite_store(const std::filesystem::path& file,
                                           std::string_view table, const Definition& definition);

/// A JSON file for each key, in a folder that is made if it is missing. No key names a file outside
/// it. A key whose escaped text passes 250 bytes is refused.
std::shared_ptr<BackingStore> folder_store(const std::filesystem::path& folder,
                                           const Definition& definition);

struct StoredSpaceOptions {
  /// How long writes gather before a thread saves them. With `forever` there is no such thread, and
  /// they wait for `flush` or for another process.
  Duration write_delay = std::chrono::milliseconds(100);
  /// Is told when that thread fails to save. It tries again each second.
  Log log{};
};

/// A keyed space in front of a store, which reads through and writes behind. The space may be
/// volatile, expire and evict; all its writers must use this class. Thread-safe.
///
/// A write waits for the store in a space of the grid, which is durable where the grid is. If this
/// process dies and the grid keeps it, any other StoredSpace of that space saves it.
class StoredSpace {
 public:
  StoredSpace(const Grid& grid, const Space& space, std::shared_ptr<BackingStore> store,
              const StoredSpaceOptions& options = {});
  StoredSpace(StoredSpace&& other) noexcept;
  StoredSpace& operator=(StoredSpace&& other) noexcept;
  /// Its thread, if it has one, tries once more to save what waits.
  ~StoredSpace();

  /// From the space, or else from the store, and then it is kept in the space.
  std::optional<Tuple> get(KeyView key) const;
  void put(TupleView tuple) const;
  void remove(KeyView key) const;

  /// Saves every write that was made before this call, by any process. If the store refuses some,
  /// it saves the others and throws the first error.
  void flush() const;

  /// The keys that wait to be saved.
  std::uint64_t unsaved() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tuplegrid::patterns
