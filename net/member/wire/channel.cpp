#include "net/member/wire/channel.h"

#include <asio/ip/tcp.hpp>

namespace tuplegrid::net {

/// Lends the socket's descriptor to the loop.
struct Channel::Stream : asio::ip::tcp::socket {
  // The protocol given here would matter only to someone who asks for an address.
  Stream(EventLoop& loop, const Socket& lender)
      : asio::ip::tcp::socket(loop.context(), asio::ip::tcp::v6(), lender.descriptor()) {
    non_blocking(true);
  }
  ~Stream() { give_back(); }

  void give_back() {
    std::error_code given_already;
    release(given_already);
  }
};

Channel::Channel(EventLoop& loop, Socket socket)
    : loop_(loop), socket_(std::move(socket)), stream_(std::make_unique<Stream>(loop, socket_)) {}

Channel::~Channel() = default;

void Channel::read() {
  const std::span<char> room = reader_.room();
  auto on_read = [this, self = shared_from_this(), room](std::error_code error, std::size_t count) {
    if (!stream_->is_open()) return;
    if (error) return void(close(connection_failed(error == asio::error::eof ? 0 : error.value())));
    handle(room.first(count));
  };
  stream_->async_read_some(asio::buffer(room.data(), room.size()), std::move(on_read));
}

// Takes up these bytes, and any requests that a pause has left unread.
void Channel::handle(std::span<const char> bytes) {
  do {
    try {
      if (!bytes.empty()) accept(std::exchange(bytes, {}));
      on_received(reader_);
    } catch (const Error& refusal) {
      loop_.run_deferred();
      return void(close(refusal));
    }
    loop_.run_deferred();
    if (!stream_->is_open()) return;
    paused_ = must_pause();
  } while (!paused_ && reader_.was_stopped());
  if (!paused_) read();
}

void Channel::accept(std::span<const char> bytes) {
  received_bytes_ += bytes.size();
  if (socket_.is_plain()) return reader_.mark_received(bytes.size());
  const std::lock_guard lock(mutex_);
  // A step of the handshake has an answer, even if it fails, and its end lets messages go.
  if (!socket_.is_established()) flush_soon();
  socket_.accept(bytes, reader_);
}

void Channel::send_at_once(const Request& request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  writer_.add(request);
  try {
    if (!socket_.send(writer_)) flush_soon();
  } catch (const Error&) {
    // The loop meets it again.
    flush_soon();
  }
}

void Channel::flush() {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  try {
    flushing_ = !socket_.send(writer_);
  } catch (const Error& error) {
    lock.unlock();
    return void(close(error));
  }
  if (flushing_)
    stream_->async_wait(Stream::wait_write, [self = shared_from_this()](auto) { self->flush(); });
  unsent_bytes_.store(writer_.size(), std::memory_order_relaxed);
  lock.unlock();
  if (!paused_ || must_pause()) return;
  paused_ = false;
  loop_.post([self = shared_from_this()] {
    if (self->stream_->is_open()) self->handle({});
  });
}

Socket Channel::detach() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  stream_->give_back();
  return std::move(socket_);
}

Socket Channel::close(const Error& why) {
  if (!stream_->is_open()) return Socket();
  const auto self = shared_from_this();
  Socket socket = detach();
  on_closed(why);
  return socket;
}

}  // namespace tuplegrid::net
