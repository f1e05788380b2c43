#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "tuplegrid/patterns/options.h"

// Streams of values of any type, with any number of writers and readers. Each stream is cheap to
// copy, and thread-safe.

namespace tuplegrid::patterns {

template <class Item>
class BrowserPool;

/// One reader's place in a BroadcastStream. One thread at a time.
class StreamReader {
 public:
  StreamReader(Space space, std::int64_t position)
      : space_(std::move(space)), position_(position) {}

  /// Empty after the timeout. Throws `too_slow` if the element was trimmed, and the next call goes
  /// on with the oldest that is kept.
  std::optional<Value> next(Duration timeout = forever);

  /// The same for up to `limit` elements. It waits only while it has none.
  Values next_batch(std::size_t limit, Duration timeout = forever);

  /// That of the next element. A new reader can go on from it.
  std::int64_t position() const { return position_; }

 private:
  Space space_;
  std::int64_t position_;
};

/// Every reader sees each element, and all in one order. Positions start at 0 and have no gaps,
/// whenever a writer dies.
class BroadcastStream {
 public:
  BroadcastStream(const Grid& grid, std::string_view name, const PatternOptions& options = {});

  /// Gives the element's position.
  std::int64_t append(ValueView value) const;
  /// Appends all of them side by side, or none, and gives the first position.
  std::int64_t append_all(const Values& values) const;

  /// By default, from the oldest element that is kept.
  StreamReader reader(std::optional<std::int64_t> position = {}) const;

  /// The position that the next element will have.
  std::int64_t end() const;

  /// Removes the elements before this position. Nothing else does.
  void trim(std::int64_t position) const;

  const Space& space() const { return space_; }

 private:
  const Grid* grid_;
  Space space_;
};

/// An element that one reader holds. It goes to another unless `complete` is called before the end
/// of this handle or of its session.
class Claim {
 public:
  explicit Claim(Lock lock) : lock_(std::move(lock)) {}

  Value value() const;

  /// Throws `lock_lost` if the element has gone back.
  void complete() { lock_.complete(); }

 private:
  Lock lock_;
};

/// Each element goes to one reader, oldest first.
class QueueStream {
 public:
  QueueStream(const Grid& grid, std::string_view name, const PatternOptions& options = {});

  void append(ValueView value) const;

  /// Removes the oldest element. If the caller then dies, it is gone. Empty after the timeout.
  std::optional<Value> take(Duration timeout = forever) const;

  /// The same, but the element comes back if the caller dies.
  std::optional<Claim> claim(Duration timeout = forever) const;

  const Space& space() const { return space_; }

 private:
  Space space_;
  std::shared_ptr<BrowserPool<Entry>> takers_;
  std::shared_ptr<BrowserPool<Lock>> claimers_;
};

}  // namespace tuplegrid::patterns
