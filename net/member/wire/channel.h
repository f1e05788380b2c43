#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "net/member/wire/event_loop.h"
#include "net/member/wire/socket.h"
#include "net/protocol/frame.h"

namespace tuplegrid::net {

/// A connection on an event loop: one read for a batch of messages, and one write for all that is
/// sent meanwhile. `send` may be called from any thread, and the rest only on the loop's. It lives
/// until it is closed.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  Channel(EventLoop& loop, Socket socket);
  virtual ~Channel();

  void start() { read(); }

  template <class Message>
  void send(const Message& message) {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    writer_.add(message);
    flush_soon();
  }

  /// The same, and this thread writes it out, which spares it a hand-over to the loop.
  void send_at_once(const Request& request);

  /// The other end notices when the socket that this gives ends.
  Socket close(const Error& why);

 protected:
  /// An Error that it throws closes the channel.
  virtual void on_received(FrameReader& reader) = 0;
  virtual void on_closed(const Error& why) = 0;

  /// Whether to stop reading while this much waits to be sent, so that a client which never reads
  /// its replies can't fill the server's memory.
  virtual bool pauses_at(std::size_t /*unsent_bytes*/) const { return false; }

  /// Ends the channel and gives up its socket, from within `on_received`.
  Socket detach();

  /// Number 0 is no request's, and tells a client why it is about to be cut off.
  void refuse(const Error& why) { send(Reply::of(why)); }

  FrameReader& reader() { return reader_; }
  bool is_encrypted() const { return !socket_.is_plain(); }

 private:
  struct Stream;

  void read();
  void accept(std::span<const char> bytes);
  void flush();
  void flush_soon() {
    if (!std::exchange(flushing_, true))
      loop_.defer([self = shared_from_this()] { self->flush(); });
  }

  EventLoop& loop_;
  /// Its TLS needs the mutex.
  Socket socket_;
  std::unique_ptr<Stream> stream_;
  FrameReader reader_;
  bool paused_ = false;

  std::mutex mutex_;
  FrameWriter writer_;
  bool flushing_ = false;
  bool closed_ = false;
};

}  // namespace tuplegrid::net
