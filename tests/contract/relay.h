#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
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

  enum Way : std::size_t { requests, replies };

  explicit Relay(std::string server_address, Tamper tamper = {});
  ~Relay();

  std::string address() const { return address_; }

  /// Holds back all that goes this way, even a close, until `heal`.
  void delay(Way way);

  /// The same for the one connection that is first to send this text that way, from then on.
  void delay_first_with(Way way, std::string text);

  /// The same for both ways, as if a cable were pulled.
  void go_silent();

  /// Closes every connection, and new ones until `heal`. To each end, the other was killed.
  void cut();

  /// Lets this many more bytes go that way, and then drops the next and cuts its connection alone.
  void cut_after(Way way, std::size_t bytes);

  /// Ends every fault. New connections go to this server, if one is given.
  void heal(std::optional<std::string> server_address = {});

  /// How often `cut_after` or `delay_first_with` has struck.
  int strikes() const;

  /// The connections that the server has not closed.
  int open_at_server() const;

 private:
  struct Connection;

  struct Fault {
    bool delays = false;
    std::optional<std::string> awaited_text;
    const Connection* delayed = nullptr;
    std::optional<std::size_t> cuts_after;
  };

  struct Connection {
    Socket client;
    Socket server;
    bool is_cut = false;
    std::array<bool, 2> has_ended{};
    std::array<std::jthread, 2> carriers{};
  };

  void accept_connections();
  void carry(Connection& connection, Way way);

  const Tamper tamper_;
  const Socket listener_ = Socket::on_free_port();
  const std::string address_ = listener_.address();
  mutable std::mutex mutex_;
  std::condition_variable faults_changed_;
  std::string server_address_;
  std::array<Fault, 2> faults_;
  bool refuses_ = false;
  int strikes_ = 0;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

}  // namespace tuplegrid::test
