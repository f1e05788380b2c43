#pragma once

#include <atomic>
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
    unsent_bytes_.store(writer_.size(), std::memory_order_relaxed);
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

  /// Whether to stop reading while much waits to be sent, so that a client which never reads
  /// its replies can't fill the server's memory. `on_received` may leave requests unread then.
  virtual bool must_pause() const { return false; }

  /// Ends the channel and gives up its socket, from within `on_received`.
  Socket detach();

  /// Number 0 is no request's, and tells a client why it is about to be cut off.
  void refuse(const Error& why) { send(Reply::of(why)); }

  FrameReader& reader() { return reader_; }
  std::uint64_t received_bytes() const { return received_bytes_; }
  std::size_t unsent_bytes() const { return unsent_bytes_.load(std::memory_order_relaxed); }
  bool is_encrypted() const { return !socket_.is_plain(); }

 private:
  struct Stream;

  void read();
  void handle(std::span<const char> bytes);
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
  std::uint64_t received_bytes_ = 0;
  bool paused_ = false;

  std::mutex mutex_;
  FrameWriter writer_;
  std::atomic<std::size_t> unsent_bytes_ = 0;
  bool flushing_ = false;
  bool closed_ = false;
};

}  // namespace tuplegrid::net
