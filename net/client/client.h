#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "net/client/callback_thread.h"
#include "net/client/send_window.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// Gives the message to the log, or to standard error if there is none.
void write_log(const Log& log, std::string_view message);

/// What all the handles of one session share.
class Client {
 public:
  Client(std::unique_ptr<Link> link, GridOptions options);

  Link& link() const { return *link_; }
  const GridOptions& options() const { return options_; }

  CallbackThread& callbacks() { return callbacks_; }

  /// Calls users' executors, which must neither be called under a grid's lock nor wait behind a
  /// slow callback.
  CallbackThread& dispatcher() { return dispatcher_; }

  SendWindow& window() { return window_; }

  HandleId new_handle() { return ++handles_; }

  /// Throws the answer's error.
  Answer call(ShardId shard, const Request& request);

  /// A shard says `closed` of a handle that it doesn't know. Unless this grid is closed, that is
  /// because the handle ended with a session.
  std::optional<Error> explain_ended_handle(const std::optional<Error>& error) const {
    return error && error->code() == ErrorCode::closed && !closed_ ? session_lost() : error;
  }

  void close();
  bool is_closed() const { return closed_; }

 private:
  std::unique_ptr<Link> link_;
  GridOptions options_;
  CallbackThread callbacks_;
  CallbackThread dispatcher_;
  SendWindow window_;
  std::atomic<HandleId> handles_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace tuplegrid::net
