// The one file that knows RESTinio, which is slow to compile.

#include "net/http/transport.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>

#include <atomic>
#include <restinio/http_server.hpp>
#include <thread>
#include <unordered_map>

#include "net/http/refusal.h"
#include "net/member/wire/binding.h"

namespace tuplegrid::http {
namespace {

using asio::ip::tcp;
using namespace std::chrono_literals;

// RESTinio's own limit would close the connection without a word. These callbacks keep a body up to
// its first byte too many and pass over the rest, which must never be read as another request.
http_parser_settings parser_settings() {
  using restinio::impl::http_parser_ctx_t;
  auto settings = restinio::impl::create_parser_settings<restinio::default_http_methods_t>();
  // The usual two set memory aside for what is announced, and for each chunk.
  settings.on_chunk_header = nullptr;
  settings.on_headers_complete = [](http_parser* parser) {
    static_cast<http_parser_ctx_t*>(parser->data)->m_leading_headers_completed = true;
    return 0;
  };
  settings.on_body = [](http_parser* parser, const char* bytes, std::size_t size) {
    const std::size_t kept = static_cast<http_parser_ctx_t*>(parser->data)->m_body.size();
    return restinio::impl::restinio_body_cb(parser, bytes,
                                            std::min(size, max_body_bytes + 1 - kept));
  };
  return settings;
}

Request read_request(const restinio::request_t& received) {
  const restinio::http_request_header_t& head = received.header();
  Request request{head.method().c_str(),
                  std::string(head.path()),
                  std::string(head.query()),
                  {},
                  received.body()};
  for (const restinio::http_header_field_t& field : head) {
    const auto [header, is_new] =
        request.headers.emplace(absl::AsciiStrToLower(field.name()), field.value());
    if (!is_new) header->second += ", " + field.value();
  }
  return request;
}

/// RESTinio's handles are used, and let go, on the loop alone.
class LoopExchange final : public Exchange, public std::enable_shared_from_this<LoopExchange> {
 public:
  LoopExchange(asio::io_context& context, restinio::request_handle_t received,
               std::function<void()> on_end)
      : context_(context), received_(std::move(received)), on_end_(std::move(on_end)) {
    request = read_request(*received_);
  }

  void respond(Response response) override {
    on_loop([this, response = std::move(response)]() mutable {
      auto whole = head<restinio::restinio_controlled_output_t>(response.status, response.type);
      if (request.method != "HEAD") whole.set_body(std::move(response.body));
      whole.done();
      finish();
    });
  }

  void begin(std::string_view type) override {
    on_loop([this, type] { parts_.emplace(head<restinio::chunked_output_t>(200, type)).flush(); });
  }

  void write(Part part, std::function<void()> on_sent) override {
    on_loop([this, part = std::move(part), on_sent = std::move(on_sent)]() mutable {
      // RESTinio is in the middle of its write when it calls back, so the next one is posted.
      parts_->append_chunk(std::move(part))
          .flush([&context = context_, on_sent = std::move(on_sent)](std::error_code error) {
            if (!error && on_sent) asio::post(context, on_sent);
          });
    });
  }

  void end() override {
    on_loop([this] {
      parts_->done();
      finish();
    });
  }

  std::stop_token departure() const override { return departure_.get_token(); }

  void depart() {
    let_go();
    departure_.request_stop();
  }

 private:
  template <class Step>
  void on_loop(Step step) {
    asio::dispatch(context_, [self = shared_from_this(), step = std::move(step)]() mutable {
      if (self->received_) step();
    });
  }

  template <class Output>
  restinio::response_builder_t<Output> head(std::uint16_t status, std::string_view type) {
    if (on_response) on_response(status);
    auto builder = received_->create_response<Output>(
        {restinio::http_status_code_t(status), http_status_str(static_cast<http_status>(status))});
    if (status != 204) builder.append_header("Content-Type", std::string(type));
    for (const auto& [name, value] : headers) builder.append_header(name, value);
    return builder;
  }

  void finish() {
    let_go();
    asio::post(context_, std::move(on_end_));
  }

  void let_go() {
    parts_.reset();
    received_.reset();
  }

  asio::io_context& context_;
  restinio::request_handle_t received_;
  std::optional<restinio::response_builder_t<restinio::chunked_output_t>> parts_;
  std::function<void()> on_end_;
  std::stop_source departure_;
};

struct StateListener {
  std::function<void(restinio::connection_id_t)> on_closed;

  void state_changed(const restinio::connection_state::notice_t& notice) const noexcept {
    if (!restinio::holds_alternative<restinio::connection_state::closed_t>(notice.cause())) return;
    on_closed(notice.connection_id());
  }
};

struct Traits : restinio::default_single_thread_traits_t {
  using connection_state_listener_t = StateListener;  // NOLINT(readability-identifier-naming)
};

}  // namespace

// It accepts by itself, since RESTinio's acceptor stops for good when descriptors once run out.
class Transport::Loop {
 public:
  Loop(const net::Address& address, std::size_t max_connections)
      : max_connections_(max_connections) {
    try {
      acceptor_ = net::bind_to(address, context_, false);
      acceptor_.listen();
    } catch (const std::system_error& error) {
      throw Error(ErrorCode::unavailable, fmt::format("can't serve HTTP on {}: {}",
                                                      address.to_string(), error.code().message()));
    }
    const tcp::endpoint bound = acceptor_.local_endpoint();
    url_ = "http://" + net::Address{bound.address().to_string(), bound.port()}.to_string();
  }

  void start(Receiver receive, std::function<void()> each_second) {
    receive_ = std::move(receive);
    each_second_ = std::move(each_second);
    restinio::server_settings_t<Traits> settings;
    // With room for a second request RESTinio goes on reading, and so notices a client that leaves.
    settings.max_pipelined_requests(2)
        .read_next_http_message_timelimit(2min)
        .handle_request_timeout(std::chrono::days(365))
        .write_http_response_timelimit(1min)
        .connection_state_listener(std::make_shared<StateListener>(
            // It is told in the middle of a read or a write, which must not lose its handles.
            [this](auto id) { asio::post(context_, [this, id] { forget(id); }); }))
        .request_handler([this](restinio::request_handle_t received) {
          enqueue(std::move(received));
          return restinio::request_accepted();
        });
    auto shared = std::make_shared<restinio::impl::connection_settings_t<Traits>>(
        std::move(settings), parser_settings(),
        std::make_shared<restinio::asio_timer_manager_t>(context_, 5s));
    factory_.emplace(std::move(shared), std::make_unique<restinio::socket_options_setter_t>(
                                            [](restinio::socket_options_t& /*options*/) {}));
    accept();
    tick();
    thread_ = std::thread([this] { context_.run(); });
  }

  void stop() {
    if (!thread_.joinable()) return;
    asio::post(context_, [this] {
      while (!unanswered_.empty()) forget(unanswered_.begin()->first);
      context_.stop();
    });
    thread_.join();
  }

  asio::io_context& context() { return context_; }
  const std::string& url() const { return url_; }
  std::size_t connections() const { return connections_; }

 private:
  void accept() {
    acceptor_.async_accept([this](std::error_code error, tcp::socket socket) {
      // Trying again at once would only spin.
      accept_failed_ = static_cast<bool>(error);
      if (error) return;
      fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      // If the client has gone already, the first read will tell.
      std::ignore = socket.set_option(tcp::no_delay(true), error);
      unanswered_.size() < max_connections_ ? serve(std::move(socket)) : turn_away(socket);
      accept();
    });
  }

  void serve(tcp::socket socket) {
    std::error_code ignored;
    const tcp::endpoint peer = socket.remote_endpoint(ignored);
    const auto connection = factory_->create_new_connection(std::move(socket), peer, {nullptr});
    unanswered_[connection->connection_id()];
    connections_ = unanswered_.size();
    connection->init();
  }

  void turn_away(tcp::socket& socket) const {
    const std::string body =
        Refusal::busy(fmt::format("{} HTTP connections", max_connections_)).response().body;
    const std::string whole = fmt::format(
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Type: {}\r\n"
        "Content-Length: {}\r\n\r\n{}",
        json_type, body.size(), body);
    std::error_code ignored;
    socket.write_some(asio::buffer(whole), ignored);
  }

  void tick() {
    clock_.expires_after(1s);
    clock_.async_wait([this](std::error_code /*error*/) {
      if (std::exchange(accept_failed_, false)) accept();
      each_second_();
      tick();
    });
  }

  void enqueue(restinio::request_handle_t received) {
    const restinio::connection_id_t id = received->connection_id();
    const auto queue = unanswered_.find(id);
    if (queue == unanswered_.end()) return;
    queue->second.push_back(
        std::make_shared<LoopExchange>(context_, std::move(received), [this, id] { advance(id); }));
    if (queue->second.size() == 1) receive_(queue->second.front());
  }

  void advance(restinio::connection_id_t id) {
    const auto queue = unanswered_.find(id);
    if (queue == unanswered_.end()) return;
    queue->second.erase(queue->second.begin());
    if (!queue->second.empty()) receive_(queue->second.front());
  }

  void forget(restinio::connection_id_t id) {
    const auto queue = unanswered_.extract(id);
    if (queue.empty()) return;
    connections_ = unanswered_.size();
    for (const auto& exchange : queue.mapped()) exchange->depart();
  }

  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer clock_{context_};
  std::string url_;
  std::size_t max_connections_;
  bool accept_failed_ = false;
  Receiver receive_;
  std::function<void()> each_second_;
  std::optional<restinio::impl::connection_factory_t<Traits>> factory_;
  std::unordered_map<restinio::connection_id_t, std::vector<std::shared_ptr<LoopExchange>>>
      unanswered_;
  std::atomic<std::size_t> connections_ = 0;
  std::thread thread_;
};

Transport::Transport(const std::string& address, std::size_t max_connections)
    : loop_(std::make_unique<Loop>(net::Address::parse(address), max_connections)) {}

Transport::~Transport() { stop(); }

void Transport::start(Receiver receive, std::function<void()> each_second) {
  loop_->start(std::move(receive), std::move(each_second));
}

void Transport::stop() { loop_->stop(); }
void Transport::post(std::function<void()> task) { asio::post(loop_->context(), std::move(task)); }
const std::string& Transport::url() const { return loop_->url(); }
std::size_t Transport::connections() const { return loop_->connections(); }

}  // namespace tuplegrid::http
