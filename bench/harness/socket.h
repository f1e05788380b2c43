#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

struct ssl_st;

namespace tuplegrid::bench {

/// One that nothing on loopback listens on just now.
std::uint16_t free_port();

/// A server on loopback.
struct Endpoint {
  std::uint16_t port;
  bool has_tls = false;
};

/// How a connection waits for replies. Client libraries sleep; a load generator polls, which spares
/// the server the cost of waking it.
enum class Waiting { sleep, poll };

inline constexpr std::string_view line_end = "\r\n";

/// Polls on the server's core, and sends its one client's bytes back until that closes.
class Echo {
 public:
  Echo();

  Endpoint endpoint() const { return {port_}; }

 private:
  std::uint16_t port_ = free_port();
  std::jthread thread_;
};

/// A connection that allocates nothing for a request or a reply, so that the server sets the pace.
class Socket {
 public:
  Socket(Endpoint endpoint, Waiting waiting);
  Socket(const Socket&) = delete;
  ~Socket();

  /// What the next `send` sends.
  std::string& output() { return output_; }
  void send();

  /// A view lasts until the next read. That of a line is without its end.
  std::string_view read_line();
  std::string_view read(std::size_t size);

 private:
  void start_tls();
  void receive();

  /// Gives the number of bytes that a call moved, which is 0 if it should be tried again.
  static std::size_t moved(long result);

  int descriptor_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  std::string output_;
  std::vector<char> input_;
  std::string_view unread_;
};

}  // namespace tuplegrid::bench
