#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "tuplegrid/space.h"

namespace tuplegrid::patterns {

/// Past either bound, the keys that were read longest ago are forgotten.
struct NearCacheOptions {
  std::size_t max_entries = 10'000;
  std::size_t max_bytes = std::size_t{64} << 20;
};

struct NearCacheCounts {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::size_t entries = 0;
};

/// Keeps what was read from a keyed space, absence included, in this process. Another's write shows
/// as soon as its event arrives, and a write through the cache shows at once. While the connection
/// is lost the cache is empty, and each call goes to the space. Thread-safe, with a thread of its
/// own.
class NearCache {
 public:
  explicit NearCache(const Space& space, const NearCacheOptions& options = {});
  NearCache(NearCache&& other) noexcept;
  NearCache& operator=(NearCache&& other) noexcept;
  ~NearCache();

  /// As those of Space.
  std::optional<Entry> get(KeyView key) const;
  Version put(TupleView tuple, const PutOptions& options = {}) const;
  std::optional<Entry> update(KeyView key, const Update& update) const;
  std::optional<Entry> take(KeyView key) const;

  /// For a key that was written in some other way, and must be read back at once.
  void forget(KeyView key) const;

  NearCacheCounts counts() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tuplegrid::patterns
