#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "net/client/event_stream.h"

namespace tuplegrid::net {

/// Feeds a stream's events to a callback, in turns that are short enough for other listeners on
/// the same thread to stay timely. At most one turn is scheduled or running.
class ListenerClient : public std::enable_shared_from_this<ListenerClient> {
 public:
  ListenerClient(std::shared_ptr<SpaceClient> space, const Filter& filter,
                 std::function<void(const Event&)> callback, const ListenOptions& options);

  void start();
  void close();
  std::optional<Error> error() const;

 private:
  void run_turn();
  bool deliver_some();
  void fail(const Error& error);

  EventStream stream_;
  std::function<void(const Event&)> callback_;
  std::function<void(const Error&)> on_error_;
  Executor executor_;
  std::function<void()> schedule_turn_;

  std::mutex turn_mutex_;
  std::atomic<std::thread::id> running_on_;
  std::atomic<bool> closed_ = false;
  mutable std::mutex error_mutex_;
  std::optional<Error> error_;
};

}  // namespace tuplegrid::net
