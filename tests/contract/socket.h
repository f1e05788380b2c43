#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tuplegrid::test {

/// A blocking TCP socket that reaches 127.0.0.1 and nothing else.
class Socket {
 public:
  /// Holds a free port, where connections are refused until `listen`.
  static Socket on_free_port();

  /// Connects to the port of "HOST:PORT".
  static Socket connected_to(std::string_view address);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~Socket();

  std::uint16_t port() const;
  std::string address() const;

  void listen() const;

  /// Empty after `shut`.
  std::optional<Socket> accept() const;

  /// What the other end no longer takes is dropped.
  void send(std::string_view bytes) const;

  /// Waits for some bytes. Empty once the other end has closed, and after `shut`.
  std::string receive() const;

  /// The other end sees a close, and can still send.
  void stop_sending() const;

  /// Ends both directions and wakes every wait. Any thread.
  void shut() const;

 private:
  explicit Socket(int descriptor);

  int descriptor_;
};

}  // namespace tuplegrid::test
