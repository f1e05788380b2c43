#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "tests/contract/socket.h"

namespace tuplegrid::test {

/// Stands between clients and a server on loopback, carries any number of connections, and fails
/// on request. Thread-safe.
class Relay {
 public:
  /// Sees each piece that a client sends, one at a time, and may change it.
  using Tamper = std::function<void(std::string& bytes)>;

  explicit Relay(std::string server_address, Tamper tamper = {});
  ~Relay();

  std::string address() const { return address_; }

  /// Passes nothing on any more, not even a close, as if a cable were pulled.
  void go_silent();

  /// Closes every connection and refuses new ones. To each end, the other was killed.
  void cut();

  /// The connections that the server has not closed.
  int open_at_server() const;

 private:
  enum class State { passing, silent, cut };

  struct Connection {
    Socket client;
    Socket server;
    std::jthread requests{};
    std::jthread replies{};
  };

  void accept_connections();
  void carry(const Socket& from, const Socket& to, const Tamper& tamper);

  const std::string server_address_;
  const Tamper tamper_;
  const Socket listener_ = Socket::on_free_port();
  const std::string address_ = listener_.address();
  mutable std::mutex mutex_;
  std::condition_variable state_changed_;
  State state_ = State::passing;
  int open_at_server_ = 0;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

}  // namespace tuplegrid::test
