#include "tuplegrid/listener.h"

#include "net/client/listener_client.h"

namespace tuplegrid {

Listener::Listener(std::shared_ptr<net::ListenerClient> client) : client_(std::move(client)) {}

Listener& Listener::operator=(Listener&& other) noexcept {
  const Listener former(std::exchange(client_, std::move(other.client_)));
  return *this;
}

Listener::~Listener() { close(); }

void Listener::close() {
  if (client_) client_->close();
}

std::optional<Error> Listener::error() const { return client_ ? client_->error() : std::nullopt; }

EventBrowser::EventBrowser(std::shared_ptr<net::EventStream> stream, Duration timeout)
    : stream_(std::move(stream)), timeout_(timeout) {}
EventBrowser& EventBrowser::operator=(EventBrowser&& other) noexcept = default;
EventBrowser::~EventBrowser() = default;

std::optional<Event> EventBrowser::next() { return next(timeout_); }
std::optional<Event> EventBrowser::next(Duration timeout) { return stream_->next(timeout); }

std::vector<Event> EventBrowser::next_batch(std::size_t limit) {
  return next_batch(limit, timeout_);
}

std::vector<Event> EventBrowser::next_batch(std::size_t limit, Duration timeout) {
  std::vector<Event> events;
  try {
    while (events.size() < limit) {
      std::optional<Event> event = stream_->next(events.empty() ? timeout : no_wait);
      if (!event) break;
      events.reserve(std::min<std::size_t>(limit, 256));
      events.push_back(std::move(*event));
      stream_->read_page(events, limit);
    }
  } catch (const Error&) {
    // The next call throws it again.
    if (events.empty()) throw;
  }
  return events;
}

void EventBrowser::close() {
  if (stream_) stream_->close();
}

}  // namespace tuplegrid
