#include "net/http/connection.h"

#include <absl/strings/match.h>

#include <asio/dispatch.hpp>
#include <cstring>

namespace tuplegrid::http {
namespace {

using namespace std::chrono_literals;

// For a handshake and a first head together, for each later head, and for a pause in a body.
constexpr auto time_to_ask = 10s;
constexpr auto time_to_ask_in_a_crowd = 1s;
constexpr auto time_between_requests = 2min;
constexpr auto time_to_take_output = 1min;
constexpr auto time_to_hang_up = 2s;
// About 16 kB a second, so that a trickle can't hold its share of the budget for long.
constexpr auto time_for_a_body_byte = 60us;

// A browser would answer Basic with a dialog of its own, and then send the secret unasked.
std::string_view challenge_for(const Request& request) {
  return request.header("sec-fetch-mode") ? R"(Cookie realm="Tuplegrid")"
                                          : R"(Basic realm="Tuplegrid", charset="UTF-8")";
}

}  // namespace

/// It may outlast its connection.
class Connection::Turn final : public Exchange, public std::enable_shared_from_this<Turn> {
 public:
  Turn(Connection& connection, RequestReader::Head head)
      : share(connection.surroundings_.bodies),
        keeps_alive(head.keeps_alive && head.knows_chunks),
        context_(connection.surroundings_.context),
        connection_(&connection),
        knows_chunks_(head.knows_chunks) {
    request = std::move(head.request);
  }

  void respond(Response response) override {
    on_loop([this, response = std::move(response)]() mutable {
      const std::string length = fmt::format("Content-Length: {}\r\n", response.body.size());
      if (request.method == "HEAD") response.body.clear();
      send({.before = head(response.status, response.type, length),
            .content = std::make_shared<const std::string>(std::move(response.body)),
            .is_last = true});
    });
  }

  void begin(std::string_view type) override {
    on_loop([this, type] {
      send({head(200, type, knows_chunks_ ? "Transfer-Encoding: chunked\r\n" : "")});
    });
  }

  void write(Part part, std::function<void()> on_sent) override {
    on_loop([this, part = std::move(part), on_sent = std::move(on_sent)]() mutable {
      const std::size_t size = part->size();
      send({knows_chunks_ ? fmt::format("{:x}\r\n", size) : "", std::move(part),
            knows_chunks_ ? "\r\n" : "", std::move(on_sent)});
    });
  }

  void end() override {
    on_loop([this] { send({.before = knows_chunks_ ? "0\r\n\r\n" : "", .is_last = true}); });
  }

  std::stop_token departure() const override { return departure_.get_token(); }

  void depart() {
    if (std::exchange(connection_, nullptr) != nullptr) departure_.request_stop();
  }

  BodyBudget::Share share;
  bool keeps_alive;

 private:
  template <class Step>
  void on_loop(Step step) {
    asio::dispatch(context_, [self = shared_from_this(), step = std::move(step)]() mutable {
      if (self->connection_ != nullptr) step();
    });
  }

  void send(Output output) {
    Connection& connection = *connection_;
    if (output.is_last) connection_ = nullptr;
    connection.send(std::move(output));
  }

  std::string head(std::uint16_t status, std::string_view type, std::string_view framing) const {
    if (on_response) on_response(status);
    std::string text = fmt::format("HTTP/1.1 {} {}\r\n{}", status,
                                   http_status_str(static_cast<http_status>(status)),
                                   keeps_alive ? "" : "Connection: close\r\n");
    if (status != 204) text += fmt::format("Content-Type: {}\r\n{}", type, framing);
    if (status == 401) text += fmt::format("WWW-Authenticate: {}\r\n", challenge_for(request));
    for (const auto& [name, value] : headers) text += fmt::format("{}: {}\r\n", name, value);
    return text + "\r\n";
  }

  asio::io_context& context_;
  /// Null once the response has ended or the client has left.
  Connection* connection_;
  bool knows_chunks_;
  std::stop_source departure_;
};

Connection::Connection(asio::ip::tcp::socket socket, const Surroundings& surroundings)
    : surroundings_(surroundings),
      wire_(std::move(socket), surroundings.tls),
      read_deadline_(opened_ + time_to_ask) {}

void Connection::start() {
  wire_.shake_hands([self = shared_from_this()](std::error_code error, std::size_t /*bytes*/) {
    error ? self->close() : self->receive_more();
  });
}

// The outputs stay, since a write may still look at them.
void Connection::close() {
  if (!wire_.is_open()) return;
  const auto self = shared_from_this();
  wire_.close();
  on_whole_ = nullptr;
  if (turn_) std::exchange(turn_, nullptr)->depart();
  surroundings_.on_closed(*this);
}

bool Connection::is_overdue(Clock::time_point now, bool others_wait) const {
  if (others_wait && !is_known_ && now > opened_ + time_to_ask_in_a_crowd) return true;
  return now > read_deadline_ || (!outputs_.empty() && now > write_deadline_);
}

// It also reads while a response is due, since nothing else shows that the client has left.
void Connection::receive_more() {
  if (is_receiving_ || unread_.size() == buffer_.size() || !wire_.is_open()) return;
  is_receiving_ = true;
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  unread_ = {buffer_.data(), kept};
  wire_.read_some(asio::buffer(buffer_) + kept, [this, self = shared_from_this(), kept](
                                                    std::error_code error, std::size_t bytes) {
    is_receiving_ = false;
    if (error || !wire_.is_open()) return close();
    unread_ = {buffer_.data() + kept - unread_.size(), unread_.size() + bytes};
    read_requests();
  });
}

void Connection::read_requests() {
  using enum RequestReader::Found;
  try {
    if (!turn_ && !unread_.empty()) {
      read_deadline_ = std::min(read_deadline_, Clock::now() + time_to_ask);
    }
    while (!is_deaf_ && !is_request_whole_ && !unread_.empty()) {
      const RequestReader::Found found = reader_.read(unread_);
      if (found == head) begin_request(reader_.take_head());
      if (found == body_part) add_to_body(reader_.body_part());
      if (found == end) end_request();
    }
  } catch (const std::exception&) {
    give_up_reading(Refusal::current());
  }
  if (is_deaf_) unread_ = {};
  receive_more();
}

void Connection::begin_request(RequestReader::Head head) {
  const std::optional<std::uint64_t> body_bytes = head.body_bytes;
  const bool awaits_leave =
      body_bytes != 0 && head.knows_chunks &&
      absl::EqualsIgnoreCase(std::string(head.request.header("expect").value_or("")),
                             "100-continue");
  turn_ = std::make_shared<Turn>(*this, std::move(head));
  read_deadline_ = Clock::now() + time_to_ask;
  // Without our leave such a client may send its body or not, and we couldn't tell which.
  const bool keeps_alive = turn_->keeps_alive;
  if (awaits_leave) turn_->keeps_alive = false;
  try {
    on_whole_ = surroundings_.receive(turn_);
    if (!on_whole_) return;
    if (!is_known_) surroundings_.on_known(*this);
    is_known_ = true;
    turn_->share.cover(body_bytes.value_or(0));
    turn_->request.body.reserve(body_bytes.value_or(0));
  } catch (const std::exception&) {
    return refuse(Refusal::current());
  }
  turn_->keeps_alive = keeps_alive;
  if (awaits_leave) send({"HTTP/1.1 100 Continue\r\n\r\n"});
}

void Connection::add_to_body(std::string_view part) {
  if (is_known_) {
    const auto earned = static_cast<std::int64_t>(part.size()) * time_for_a_body_byte;
    read_deadline_ = std::min(read_deadline_ + earned, Clock::now() + time_to_ask);
  }
  if (!on_whole_) return;
  std::string& body = turn_->request.body;
  try {
    turn_->share.cover(body.size() + part.size());
    body += part;
  } catch (const std::exception&) {
    refuse(Refusal::current());
  }
}

void Connection::end_request() {
  is_request_whole_ = true;
  read_deadline_ = Clock::time_point::max();
  if (on_whole_) attempt(*turn_, std::exchange(on_whole_, nullptr));
  go_on_if_done();
}

void Connection::refuse(const Refusal& refusal) {
  if (std::exchange(on_whole_, nullptr)) std::string().swap(turn_->request.body);
  turn_->respond(refusal.response(turn_->request));
}

void Connection::give_up_reading(const Refusal& refusal) {
  is_deaf_ = true;
  const bool has_other_answer = turn_ && !on_whole_;
  if (!turn_) turn_ = std::make_shared<Turn>(*this, RequestReader::Head());
  turn_->keeps_alive = false;
  has_other_answer ? go_on_if_done() : refuse(refusal);
}

void Connection::send(Output output) {
  outputs_.push_back(std::move(output));
  if (outputs_.size() == 1) send_more();
}

void Connection::send_more() {
  const Output& output = outputs_.front();
  Wire::Pieces pieces{asio::buffer(output.before),
                      output.content ? asio::buffer(*output.content) : asio::const_buffer(),
                      asio::buffer(output.after)};
  std::size_t sent_bytes = output.sent_bytes;
  for (asio::const_buffer& piece : pieces) {
    const std::size_t skipped = std::min(sent_bytes, piece.size());
    piece += skipped;
    sent_bytes -= skipped;
  }
  write_deadline_ = Clock::now() + time_to_take_output;
  wire_.write_some(pieces, [self = shared_from_this(), left = asio::buffer_size(pieces)](
                               std::error_code error, std::size_t bytes) {
    if (error || !self->wire_.is_open()) return self->close();
    self->outputs_.front().sent_bytes += bytes;
    bytes < left ? self->send_more() : self->after_sending();
  });
}

void Connection::after_sending() {
  const Output sent = std::move(outputs_.front());
  outputs_.pop_front();
  if (!outputs_.empty()) send_more();
  if (sent.on_sent) sent.on_sent();
  if (!sent.is_last) return;
  is_response_sent_ = true;
  go_on_if_done();
  read_requests();
}

void Connection::go_on_if_done() {
  if (!is_response_sent_) return;
  if (!turn_->keeps_alive) return linger();
  if (!is_request_whole_) return;
  turn_.reset();
  is_request_whole_ = is_response_sent_ = false;
  read_deadline_ = Clock::now() + (is_known_ ? time_between_requests : time_to_ask);
}

// Closing with bytes unread would reset the connection, and could cost the client its response.
void Connection::linger() {
  is_deaf_ = true;
  wire_.stop_sending();
  read_deadline_ = Clock::now() + time_to_hang_up;
}

}  // namespace tuplegrid::http
