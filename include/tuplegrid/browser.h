#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuplegrid/batch.h"
#include "tuplegrid/lock.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid {

namespace net {
class BrowserClient;
class QueryClient;
}  // namespace net

enum class TimeScope : std::uint8_t {
  all,          ///< The entries there now, then every later put.
  new_entries,  ///< NEW: what is put or updated from now on.
  snapshot,     ///< The entries there now, each at most once. Never waits.
};

enum class Distribution : std::uint8_t {
  all,
  /// SEEDED: only the entries whose primary copy this process holds, which it reads with no network
  /// hop. With time scope ALL that includes those that it gains later, and a SNAPSHOT throws
  /// `moved` if its share changes. In a process that doesn't seed the space, it is an error.
  seeded,
};

struct BrowserOptions {
  TimeScope scope = TimeScope::all;
  /// Fields, each with an optional ASC or DESC: "priority DESC, due". NULL is the lowest value.
  /// Ties go oldest first, and so do TAKE and LOCK without it. An update keeps an entry's age.
  std::string order_by{};
  /// How long each call waits for an entry.
  Duration timeout = forever;
  /// LOCK browsers: how long each lock lasts unless it is extended.
  std::optional<Duration> lease{};
  Distribution distribution = Distribution::all;
};

/// A continuously updated iterator. What it returns exists and matches at an instant inside that
/// call. One thread at a time, except for `close`.
///
/// If the session is lost, a TAKE or LOCK browser with time scope ALL goes on in the new one. The
/// others can't know what they have returned, and throw `session_lost`.
template <class Item>
class BasicBrowser {
 public:
  explicit BasicBrowser(std::unique_ptr<net::BrowserClient> client);
  BasicBrowser(BasicBrowser&& other) noexcept;
  BasicBrowser& operator=(BasicBrowser&& other) noexcept;
  ~BasicBrowser();

  /// Reads, takes or locks the next matching entry, waiting up to the timeout. Empty after a
  /// timeout, at the end of a snapshot or after `close`; nothing was taken or locked then.
  std::optional<Item> next();
  std::optional<Item> next(Duration timeout);

  /// The same for up to `limit` entries. It waits only while it has none.
  std::vector<Item> next_batch(std::size_t limit);
  std::vector<Item> next_batch(std::size_t limit, Duration timeout);

  /// Ends the browser and wakes a waiting call. Locks that it gave stay held. Any thread.
  void close();

 private:
  std::unique_ptr<net::BrowserClient> client_;
};

/// A GET or TAKE browser.
using Browser = BasicBrowser<Entry>;
using LockBrowser = BasicBrowser<Lock>;

struct QueryOptions {
  /// As in BrowserOptions. Without it, the order is not specified.
  std::string order_by{};
  std::optional<std::uint64_t> limit{};
};

/// A query's entries as of one instant on each shard, fetched page by page. A failure on the way
/// throws. It can be read once, by `next` or by a range `for`. One thread at a time.
class Cursor {
 public:
  explicit Cursor(std::unique_ptr<net::QueryClient> client);
  Cursor(Cursor&& other) noexcept;
  Cursor& operator=(Cursor&& other) noexcept;
  ~Cursor();

  std::optional<Entry> next();

  /// All the entries not read yet.
  std::vector<Entry> to_vector();

  struct Iterator {
    Cursor* cursor;
    std::optional<Entry> entry;
    Entry& operator*() { return *entry; }
    void operator++() { entry = cursor->next(); }
    bool operator==(std::default_sentinel_t) const { return !entry; }
  };
  Iterator begin() { return {this, next()}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::unique_ptr<net::QueryClient> client_;
};

}  // namespace tuplegrid
