#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

template <class Item>
class BrowserPool;

/// It returns with `release`, or with the end of its handle or of its session.
class Permit {
 public:
  explicit Permit(Lock lock) : lock_(std::move(lock)) {}

  /// Which of the permits it is, from 0.
  std::int64_t number() const { return lock_.tuple().get<std::int64_t>("permit"); }

  /// Higher than that of every earlier holder of this number.
  std::uint64_t token() const { return lock_.token(); }

  /// Throws `lock_lost` if it has returned already.
  void release() { lock_.release(); }

 private:
  Lock lock_;
};

/// A counting semaphore whose permits return when a holder dies. Cheap to copy, and thread-safe.
class Semaphore {
 public:
  /// 1 to 65,536 permits. Throws `definition_conflict` if it exists with another number.
  Semaphore(const Grid& grid, std::string_view name, std::int64_t permits);

  /// Waits for a free permit. Empty after the timeout.
  std::optional<Permit> acquire(Duration timeout = forever) const;

  const Space& space() const { return space_; }

 private:
  Space space_;
  std::shared_ptr<BrowserPool<Lock>> browsers_;
};

}  // namespace tuplegrid::patterns
