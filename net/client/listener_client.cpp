#include "net/client/listener_client.h"

#include <fmt/format.h>

namespace tuplegrid::net {
namespace {

constexpr std::chrono::microseconds turn_length(500);

/// Runs a caller's code, and turns what it throws into `callback_failed`.
template <class Call>
void guarded(Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    throw Error(ErrorCode::callback_failed, fmt::format("the callback threw: {}", error.what()));
  } catch (...) {
    throw Error(ErrorCode::callback_failed, "the callback threw");
  }
}

}  // namespace

ListenerClient::ListenerClient(std::shared_ptr<SpaceClient> space, const Filter& filter,
                               std::function<void(const Event&)> callback,
                               const ListenOptions& options)
    : stream_(std::move(space), filter, options),
      callback_(std::move(callback)),
      on_error_(options.on_error),
      executor_(options.executor) {}

void ListenerClient::start() {
  // The inbox rings under a shard's lock, where this listener must never come to its end. So what
  // it calls holds the listener only weakly, and doesn't look.
  CallbackThread& thread = executor_ ? stream_.client().dispatcher() : stream_.client().callbacks();
  schedule_turn_ = [&thread, weak = weak_from_this()] {
    thread.post([weak] {
      const auto self = weak.lock();
      if (!self || self->closed_) return;
      if (!self->executor_) return self->run_turn();
      try {
        guarded([&] {
          self->executor_([weak] {
            if (const auto alive = weak.lock()) alive->run_turn();
          });
        });
      } catch (const Error& error) {
        self->fail(error);
      }
    });
  };
  stream_.inbox().on_ring(schedule_turn_);
  schedule_turn_();
}

void ListenerClient::run_turn() {
  bool more = false;
  {
    const std::lock_guard lock(turn_mutex_);
    running_on_ = std::this_thread::get_id();
    try {
      more = deliver_some();
    } catch (const Error& error) {
      fail(error);
    }
    running_on_ = std::thread::id();
  }
  if (more) schedule_turn_();
}

bool ListenerClient::deliver_some() {
  const Link& link = stream_.client().link();
  engine::Time end{};
  for (std::size_t delivered = 1; !closed_; ++delivered) {
    const std::optional<Event> event = stream_.poll();
    if (!event) break;
    guarded([&] { callback_(*event); });
    // The clock is read ever less often while callbacks prove quick.
    if (delivered == 2) end = link.now() + turn_length;
    if (delivered > 2 && (delivered < 8 || delivered % 16 == 0) && link.now() > end) return true;
  }
  return false;
}

void ListenerClient::fail(const Error& error) {
  stream_.close();
  if (closed_.exchange(true) || error.code() == ErrorCode::closed) return;
  {
    const std::lock_guard lock(error_mutex_);
    error_ = error;
  }
  const auto log = [&](const Error& what) {
    write_log(stream_.client().options().log,
              fmt::format("a listener on {} has ended: {}", stream_.space_name(), what.what()));
  };
  try {
    guarded([&] { on_error_ ? on_error_(error) : log(error); });
  } catch (const Error& another) {
    log(another);
  }
}

void ListenerClient::close() {
  closed_ = true;
  stream_.close();
  if (running_on_ != std::this_thread::get_id()) const std::lock_guard turn_is_over(turn_mutex_);
}

std::optional<Error> ListenerClient::error() const {
  const std::lock_guard lock(error_mutex_);
  return error_;
}

}  // namespace tuplegrid::net
