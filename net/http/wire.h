#pragma once

#include <array>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/stream.hpp>
#include <functional>
#include <optional>

namespace tuplegrid::http {

/// An accepted socket, with TLS on it or without. One read and one write may be under way, and it
/// must last until they are done.
class Wire {
 public:
  using Done = std::function<void(std::error_code error, std::size_t bytes)>;
  using Pieces = std::array<asio::const_buffer, 3>;

  Wire(asio::ip::tcp::socket socket, asio::ssl::context* tls);

  /// Comes first.
  void shake_hands(Done done);
  void read_some(asio::mutable_buffer buffer, Done done);
  void write_some(const Pieces& pieces, Done done);

  void stop_sending();
  void close();
  bool is_open() const { return socket_.is_open(); }

 private:
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls_;
};

}  // namespace tuplegrid::http
