#pragma once

#include <functional>
#include <thread>

#include "tuplegrid/listener.h"

namespace tuplegrid::patterns {

/// Reads a stream of events on a thread of its own, which no slow callback of the grid holds up.
/// After an error, also one that `on_event` throws, it opens the stream again and says `reset`.
/// Only its own end, or that of the grid, stops it.
class Follower {
 public:
  using Open = std::function<EventBrowser()>;
  using OnEvent = std::function<void(const Event&)>;
  using OnError = std::function<void(const Error&)>;

  /// Throws if the first opening does.
  Follower(Open open, OnEvent on_event, OnError on_error);

 private:
  void run(const std::stop_token& stop, EventBrowser first) const;
  void read(const std::stop_token& stop, EventBrowser events) const;

  Open open_;
  OnEvent on_event_;
  OnError on_error_;
  std::jthread thread_;
};

}  // namespace tuplegrid::patterns
