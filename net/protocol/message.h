#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "engine/ids.h"
#include "engine/value/schema.h"
#include "net/protocol/route.h"
#include "tuplegrid/batch.h"
#include "tuplegrid/error.h"

namespace tuplegrid::net {

/// Names a browser, cursor or listener within its session. The client chooses it.
using HandleId = std::uint64_t;

/// What a request asks, with the members of Request that it uses → those of the Reply.
enum class Verb : std::uint8_t {
  hello,         ///< A connection's first request. body: Hello → body: Welcome.
  open_session,  ///< timeout: how long it may be silent. After a reconnect it must exist.
  resumed,       ///< count: the last request number. All up to it that still matter were resent.
  heartbeat,
  end_session,

  create,  ///< body: a definition → definition; count: the grid.
  alter,   ///< body: an alteration.
  drop,    ///< body: a name.
  lookup,  ///< body: a name → definition, if there is such a space; count: the grid.
  backup,  ///< Opens a handle to `fetch` each durable space from each shard, with the space's id
           ///< as its own → body: the changes that define the spaces, then those ids.
  shut_down,
  status,           ///< → body: a GridStatus.
  set_backups,      ///< body: a group; count.
  accept_loss,      ///< body: a group → count: of partitions.
  commit,           ///< body: the Steps of a transaction.
  list,             ///< → body: this shard's SpaceCount of each space.
  watch_members,    ///< handle → a stream of MemberEvents.
  unwatch_members,  ///< handle

  operate,  ///< body: Operations; timeout: the wait for a lock; count: 1 if they are gets, of which
            ///< some may be left out of a long reply → body: Outcomes, in any order.
  explain,  ///< body: Selection → body: text.

  // These open a handle, with a Selection as their body.
  count,         ///< → count. The handle ends with the reply.
  clear,         ///< → count. Likewise.
  query,         ///< As `fetch`.
  open_browser,  ///< → count: its bookmark.
  listen,        ///< count: credit → a stream of event pages, each with a PageMark as its count.

  // These go to an open handle.
  fetch,  ///< → body: a page of a Query or a backup; count: 1 if more follow, else the handle has
          ///< ended.
  next,   ///< count: a limit; timeout; or body: ranks from `peek` → body: an Outcome each; count: a
          ///< GET browser's new bookmark, or 0.
  peek,   ///< count: a limit → body: the best ranks.
  await,  ///< timeout → count: 1 once an entry is kept for this browser's `next`, else 0.
  interrupt,  ///< Ends an `await`, and gives up the entry that was kept.
  credit,     ///< count: bytes of events that the listener has consumed.
  catch_up,   ///< Has a listener mark the page that ends what waits for it now.
  close,

  // Only in a cluster.
  topology,  ///< Needs no session. → body: the Topology; count: the member that answers.
  recall,  ///< count: the number of a `next` → body: the Outcomes that it had in these partitions.
  pause,   ///< Holds other sessions back until this one's `backup`, and answers once no
           ///< transaction is under way.
  peer,    ///< body: a message from another shard. It gets no reply.
};

enum class PageMark : std::uint8_t {
  none,
  synced,  ///< The initial values end with this page.
  caught_up,
  stale,     ///< From the link: the connection is lost.
  overflow,  ///< The listener fell too far behind, and the stream ends here.
  moved,     ///< It ends here, and goes on where its partitions have gone.
};

/// The count of a page of events. `position` is the feed's, or 0.
constexpr std::uint64_t page_count(PageMark mark, Version position) {
  return position << 8 | static_cast<std::uint64_t>(mark);
}

/// The most entries that one `next` or `peek` gives.
inline constexpr std::size_t max_delivery = 4096;

/// Room for an event or an operation with two tuples of the largest size.
constexpr std::size_t body_limit(std::size_t tuple_limit) {
  return 2 * std::max(tuple_limit, default_max_tuple_bytes) + (std::size_t{4} << 20);
}

struct Request {
  Verb verb = Verb::heartbeat;
  /// Unique in its session. A link sets it if its requests can be lost.
  std::uint64_t number = 0;
  engine::SpaceId space = 0;
  /// The version of the space's definition that the client has.
  std::uint32_t definition = 0;
  HandleId handle = 0;
  std::uint64_t count = 0;
  Duration timeout{};
  std::string_view body{};
  /// The grid that `space` is a space of. A server may come back as another.
  std::uint64_t grid = 0;

  /// What the client reckoned with, if it matters. It is not sent.
  RoutePointer route{};
  /// Set by the link: how many replies it has had on this connection, and to this request.
  std::uint64_t acknowledged = 0;
  std::uint64_t parts_received = 0;

  /// Set by a cluster's link. The bits of the partitions that it is about; without them, it is
  /// about all that the shard leads. It is refused for a partition that has a later epoch.
  std::string_view partitions{};
  engine::Epoch epoch = 0;
  /// It may have been done already, here or at a former primary.
  bool is_repeated = false;
  /// Of a GET browser's `next`, whose lost answer loses nothing. It is not sent.
  bool only_reads = false;

  engine::PartitionSet partition_set() const {
    if (partitions.empty()) return engine::all_partitions;
    return engine::Reader(partitions).get<engine::PartitionSet>();
  }
  void set_partitions(const engine::PartitionSet& set) {
    partitions = {reinterpret_cast<const char*>(&set), sizeof set};
  }
};

/// A request gets any number of replies, in order, and then exactly one that is `last`.
struct Reply {
  std::uint64_t number = 0;
  bool last = true;
  /// If set, the body is the message.
  ErrorCode error{};
  std::uint64_t count = 0;
  std::string_view body{};
  /// The space's definition, if the client has an older one.
  std::string_view definition{};

  bool failed() const { return error != ErrorCode{}; }
  Error to_error() const { return {error, std::string(body)}; }
  static Reply of(const Error& error) { return {.error = error.code(), .body = error.what()}; }
};

inline Error grid_closed() { return {ErrorCode::closed, "the grid is closed"}; }
Error message_too_large(std::size_t tuple_limit);
Error tuple_too_large(std::size_t bytes, std::size_t tuple_limit);
inline Error session_lost() {
  return {ErrorCode::session_lost,
          "the session has ended, since the grid restarted or heard nothing of it for too long"};
}
inline Error partitions_moved() {
  return {ErrorCode::moved, "partitions have moved from one member to another"};
}
inline Error result_lost() {
  return {ErrorCode::unavailable,
          "the connection to the member that had the rest of the result was lost"};
}
inline Error outcome_unknown(const Error& why) {
  return {ErrorCode::outcome_unknown,
          std::string(why.what()).append("; the request may or may not have taken effect")};
}
/// The messages of these two go on from the space's name, which a shard may not know.
inline Error grid_replaced() {
  return {ErrorCode::no_such_space,
          "is of an earlier grid: the server has since started a new one"};
}
inline Error space_dropped() { return {ErrorCode::no_such_space, "was dropped"}; }
inline Error no_such_space(std::string_view name) {
  return {ErrorCode::no_such_space, std::string("there is no space named ").append(name)};
}

/// Where replies go. It is called with a lock held, so it only keeps what it is given.
class ReplySink {
 public:
  virtual void deliver(const Reply& reply) = 0;

  /// False while the way to the caller is known to be broken.
  virtual bool is_listening() const { return true; }

 protected:
  ~ReplySink() = default;
};

}  // namespace tuplegrid::net
