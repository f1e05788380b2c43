#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "net/client/event_inbox.h"
#include "net/client/space_client.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::net {

/// Makes one stream of events of the shards' streams: all initial values, one `synced`, and then
/// changes. It gives credit for what is read, and where events were missed it starts over with
/// `reset`. One reader at a time.
class EventStream {
 public:
  /// Returns once every shard is listening.
  EventStream(std::shared_ptr<SpaceClient> space, const Filter& filter,
              const ListenOptions& options);
  ~EventStream();

  Client& client() const { return space_->client(); }
  const std::string& space_name() const { return space_->schema()->name(); }
  EventInbox& inbox() const { return *inbox_; }

  /// The next event, if it is here. Throws the error that ended the stream.
  std::optional<Event> poll();

  /// The same, waiting for it.
  std::optional<Event> next(Duration timeout);

  /// Any thread.
  void close();

  /// Appends the events that follow on the same page, until there are `limit`.
  void read_page(std::vector<Event>& events, std::size_t limit);

 private:
  [[noreturn]] void fail(const Error& error);
  void open(bool is_awaited);
  std::optional<Event> finish_page();
  void give_credit();
  Event go_stale();
  Event reset(bool is_blameless);
  Request request(Verb verb) const;

  std::shared_ptr<SpaceClient> space_;
  Selection selection_;
  Distribution distribution_;
  std::size_t buffer_bytes_;
  std::size_t window_bytes_ = 0;
  std::shared_ptr<EventInbox> inbox_;
  /// Orders opening again against closing.
  std::mutex handle_mutex_;
  HandleId handle_ = 0;
  RoutePointer route_;
  std::atomic<bool> ended_ = false;

  EventInbox::Page page_;
  engine::Reader unread_{{}};
  std::vector<std::size_t> consumed_bytes_;
  std::size_t unsynced_shards_ = 0;
  /// After `stale`: those that have yet to say that they have caught up.
  std::size_t stale_shards_ = 0;
  bool is_stale_ = false;
  unsigned resets_ = 0;
  std::optional<Error> failure_;
};

}  // namespace tuplegrid::net
