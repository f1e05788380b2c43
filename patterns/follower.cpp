#include "patterns/follower.h"

#include <utility>

#include "patterns/deadline.h"

namespace tuplegrid::patterns {

using namespace std::chrono_literals;

Follower::Follower(Open open, OnEvent on_event, OnError on_error)
    : open_(std::move(open)),
      on_event_(std::move(on_event)),
      on_error_(std::move(on_error)),
      thread_(std::bind_front(&Follower::run, this), open_()) {}

void Follower::run(const std::stop_token& stop, EventBrowser first) const {
  std::optional<EventBrowser> opened(std::move(first));
  for (Duration delay = 20ms;; delay = std::min<Duration>(2 * delay, 2s)) {
    try {
      if (!opened) {
        opened = open_();
        on_event_({EventKind::reset});
      }
      return read(stop, *std::exchange(opened, std::nullopt));
    } catch (const Error& error) {
      on_error_(error);
      if (error.code() == ErrorCode::closed || !pause(stop, delay)) return;
    }
  }
}

void Follower::read(const std::stop_token& stop, EventBrowser events) const {
  const std::stop_callback on_stop(stop, [&] { events.close(); });
  while (const std::optional<Event> event = events.next()) on_event_(*event);
  if (!stop.stop_requested()) throw Error(ErrorCode::closed, "the grid was closed");
}

}  // namespace tuplegrid::patterns
