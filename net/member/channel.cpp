#include "net/member/channel.h"

#include <asio/ip/tcp.hpp>

namespace tuplegrid::net {

struct Channel::Stream : asio::ip::tcp::socket {
  using asio::ip::tcp::socket::socket;
};

Channel::Channel(EventLoop& loop, Socket socket)
    // The protocol given here would matter only to someone who asks for an address.
    : loop_(loop),
      descriptor_(socket.descriptor()),
      stream_(std::make_unique<Stream>(loop.context(), asio::ip::tcp::v6(), socket.descriptor())) {
  socket.release();
  stream_->non_blocking(true);
}

Channel::~Channel() = default;

void Channel::read() {
  const std::span<char> room = reader_.room();
  auto on_read = [this, self = shared_from_this()](std::error_code error, std::size_t count) {
    if (!stream_->is_open()) return;
    if (error)
      return void(close(error == asio::error::eof ? "the other end closed it" : error.message()));
    try {
      reader_.mark_received(count);
      on_received(reader_);
    } catch (const Error& refusal) {
      loop_.run_deferred();
      return void(close(refusal.what()));
    }
    loop_.run_deferred();
    if (!stream_->is_open()) return;
    {
      const std::lock_guard lock(mutex_);
      paused_ = pauses_at(writer_.size());
    }
    if (!paused_) read();
  };
  stream_->async_read_some(asio::buffer(room.data(), room.size()), std::move(on_read));
}

void Channel::send_at_once(const Request& request) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  writer_.add(request);
  const std::string_view bytes = writer_.unsent();
  // The loop meets any error again.
  const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (count > 0) writer_.mark_sent(count);
  if (count != std::ssize(bytes)) flush_soon();
}

void Channel::flush() {
  std::unique_lock lock(mutex_);
  std::error_code error;
  for (std::string_view bytes; !closed_ && !error && !(bytes = writer_.unsent()).empty();) {
    writer_.mark_sent(stream_->write_some(asio::buffer(bytes), error));
  }
  flushing_ = error == asio::error::would_block;
  const bool resumes = paused_ && !closed_ && !pauses_at(writer_.size());
  lock.unlock();

  if (error == asio::error::would_block) {
    stream_->async_wait(Stream::wait_write, [self = shared_from_this()](auto) { self->flush(); });
  } else if (error) {
    return void(close(error.message()));
  }
  if (resumes) {
    paused_ = false;
    read();
  }
}

Socket Channel::detach() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  return Socket(stream_->release());
}

Socket Channel::close(std::string_view why) {
  if (!stream_->is_open()) return Socket();
  const auto self = shared_from_this();
  Socket socket = detach();
  on_closed(why);
  return socket;
}

}  // namespace tuplegrid::net
