#pragma once

#include <asio/io_context.hpp>
#include <chrono>
#include <list>
#include <memory>

#include "net/http/body_budget.h"
#include "net/http/request_reader.h"
#include "net/http/wire.h"

namespace tuplegrid::http {

/// One client's requests and their responses, in order. For the loop alone.
///
/// A request is judged by its head. If that settles it, its body is passed over and takes no
/// memory. The next is read once the socket has the whole response, so a client that doesn't read
/// can't pile responses up.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Clock = std::chrono::steady_clock;

  struct Surroundings {
    asio::io_context& context;
    BodyBudget& bodies;
    asio::ssl::context* tls;
    Receiver receive{};
    /// Its client is a stranger no more. Throws a Refusal if there is no room for it.
    std::function<void(Connection&)> on_known{};
    std::function<void(Connection&)> on_closed{};
  };

  Connection(asio::ip::tcp::socket socket, const Surroundings& surroundings);

  void start();
  void close();

  /// Whether its client has had enough time. If there is a queue, a stranger gets less.
  bool is_overdue(Clock::time_point now, bool others_wait) const;
  bool is_known() const { return is_known_; }

 private:
  class Turn;

  /// Some bytes of a response, with what frames them.
  struct Output {
    std::string before;
    Exchange::Part content{};
    std::string_view after{};
    std::function<void()> on_sent{};
    bool is_last = false;
    std::size_t sent_bytes = 0;
  };

  void receive_more();
  void read_requests();
  void begin_request(RequestReader::Head head);
  void add_to_body(std::string_view part);
  void end_request();
  void refuse(const Refusal& refusal);
  void give_up_reading(const Refusal& refusal);

  void send(Output output);
  void send_more();
  void after_sending();
  void go_on_if_done();
  void linger();

  const Surroundings& surroundings_;
  Wire wire_;
  bool is_known_ = false;
  Clock::time_point opened_ = Clock::now();
  Clock::time_point read_deadline_;
  Clock::time_point write_deadline_;

  std::array<char, 8192> buffer_;
  /// Lies in the buffer.
  std::string_view unread_;
  bool is_receiving_ = false;
  bool is_deaf_ = false;
  RequestReader reader_;

  std::shared_ptr<Turn> turn_;
  /// Is set while the body is wanted.
  std::function<void()> on_whole_;
  bool is_request_whole_ = false;
  bool is_response_sent_ = false;
  std::list<Output> outputs_;
};

}  // namespace tuplegrid::http
