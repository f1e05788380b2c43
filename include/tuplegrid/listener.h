#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tuplegrid/browser.h"
#include "tuplegrid/error.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid {

namespace net {
class EventStream;
class ListenerClient;
}  // namespace net

enum class EventKind : std::uint8_t {
  initial,  ///< The entry matched at the start.
  synced,   ///< The initial values are complete, even if there were none.
  put,      ///< A put whose new value matches. `old` is set if the value before matched too.
  leave,    ///< A put made a matching entry stop matching. `old` is the value that matched.
  take,     ///< A matching entry was removed.
  expire,   ///< The same, because its time to live ran out.
  evict,    ///< The same, to make room.
  seed,     ///< SEEDED: this member gained the entry's partition.
  unseed,   ///< SEEDED: it gave the partition up.
  stale,    ///< The connection is lost, so your map may be behind. `synced` follows once it isn't.
  reset,    ///< Events were missed. Clear your map: the stream starts again.
};

std::string_view to_string(EventKind kind);

/// Applying a stream's events to an empty map always gives the filter's result.
struct Event {
  EventKind kind = EventKind::synced;
  /// The entry, with the version of this change. Empty for `synced`, `stale` and `reset`.
  Entry entry{};
  std::optional<Tuple> old{};

  const Tuple& tuple() const { return entry.tuple(); }
  Key key() const { return entry.key(); }
  Version version() const { return entry.version(); }
};

/// Runs a piece of work soon, on any thread but not inside this call.
using Executor = std::function<void(std::function<void()>)>;

struct ListenOptions {
  /// ALL gives initial values, `synced`, then changes. NEW starts at `synced`; SNAPSHOT ends there.
  TimeScope scope = TimeScope::all;
  /// Whether pending changes to a key collapse into the latest.
  bool conflate = false;
  /// How far the reader may fall behind. Past it comes `reset`, and after three of those with no
  /// `synced` between, the error `too_slow`. Writers never wait.
  std::size_t buffer_bytes = std::size_t{64} << 20;
  /// Event browsers: how long each call waits for an event.
  Duration timeout = forever;
  /// Listeners: where callbacks run, one at a time. By default, on the grid's callback thread.
  Executor executor{};
  /// Listeners: told of the error that ended the listener. By default it goes to the grid's log.
  std::function<void(const Error&)> on_error{};
  Distribution distribution = Distribution::all;
};

/// Calls back for each event, in order, until it is closed or fails. A callback may call the grid.
/// One that throws ends the listener with `callback_failed`.
class [[nodiscard]] Listener {
 public:
  explicit Listener(std::shared_ptr<net::ListenerClient> client);
  Listener(Listener&& other) noexcept = default;
  Listener& operator=(Listener&& other) noexcept;
  ~Listener();

  /// Once it returns, no callback starts, and none is running on another thread. Any thread.
  void close();

  /// The error that ended the listener, if one did.
  std::optional<Error> error() const;

 private:
  std::shared_ptr<net::ListenerClient> client_;
};

/// A listener's events, pulled with `next`. One thread at a time, except for `close`.
class EventBrowser {
 public:
  EventBrowser(std::shared_ptr<net::EventStream> stream, Duration timeout);
  EventBrowser(EventBrowser&& other) noexcept = default;
  EventBrowser& operator=(EventBrowser&& other) noexcept;
  ~EventBrowser();

  /// Empty after a timeout, after a snapshot's `synced` or after `close`.
  std::optional<Event> next();
  std::optional<Event> next(Duration timeout);

  /// Up to `limit` events. It waits only while it has none.
  std::vector<Event> next_batch(std::size_t limit);
  std::vector<Event> next_batch(std::size_t limit, Duration timeout);

  /// Ends the stream and wakes a waiting call. Any thread.
  void close();

 private:
  std::shared_ptr<net::EventStream> stream_;
  Duration timeout_;
};

}  // namespace tuplegrid
