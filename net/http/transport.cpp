#include "net/http/transport.h"

#include <sys/resource.h>

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <atomic>
#include <thread>
#include <unordered_map>

#include "net/http/certificate.h"
#include "net/http/connection.h"
#include "net/member/wire/binding.h"

namespace tuplegrid::http {
namespace {

using asio::ip::tcp;

// Some descriptors must be left for the grid's own clients and its files.
std::size_t eighths_of_descriptors(std::size_t eighths) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return descriptors.rlim_cur / 8 * eighths;
}

}  // namespace

class Transport::Loop {
 public:
  Loop(const net::Address& address, const Settings& settings)
      : bodies_(settings.max_tuple_bytes),
        surroundings_{context_, bodies_,
                      settings.certificate ? &settings.certificate->context() : nullptr},
        max_known_(std::min(settings.max_connections, eighths_of_descriptors(5))) {
    const bool is_secure = settings.certificate != nullptr;
    try {
      acceptor_ = net::bind_to(address, context_, is_secure);
      acceptor_.listen();
    } catch (const std::system_error& error) {
      throw Error(ErrorCode::unavailable, fmt::format("can't serve HTTP on {}: {}",
                                                      address.to_string(), error.code().message()));
    }
    const tcp::endpoint bound = acceptor_.local_endpoint();
    // A certificate may be for the name and not for its address.
    const net::Address shown{is_secure ? address.host : bound.address().to_string(), bound.port()};
    url_ = (is_secure ? "https://" : "http://") + shown.to_string();
  }

  void start(Receiver receive, std::function<void()> each_second) {
    surroundings_.receive = std::move(receive);
    surroundings_.on_known = [this](Connection& /*connection*/) { count_as_known(); };
    surroundings_.on_closed = [this](Connection& connection) { forget(connection); };
    each_second_ = std::move(each_second);
    accept();
    tick();
    thread_ = std::thread([this] { context_.run(); });
  }

  void stop() {
    if (!thread_.joinable()) return;
    asio::post(context_, [this] {
      while (!open_.empty()) open_.begin()->second->close();
      context_.stop();
    });
    thread_.join();
  }

  asio::io_context& context() { return context_; }
  const std::string& url() const { return url_; }
  std::size_t connections() const { return connections_; }

 private:
  // While this doesn't accept, new clients wait in the system's queue.
  void accept() {
    if (is_accepting_ || open_.size() - known_ >= max_strangers_) return;
    is_accepting_ = true;
    acceptor_.async_accept([this](std::error_code error, tcp::socket socket) {
      is_accepting_ = false;
      // Descriptors have run out, and trying again at once would only spin.
      if (error) return;
      const auto connection = std::make_shared<Connection>(std::move(socket), surroundings_);
      open_.emplace(connection.get(), connection);
      connections_ = open_.size();
      connection->start();
      accept();
    });
  }

  void count_as_known() {
    if (known_ == max_known_) throw Refusal::busy(fmt::format("{} HTTP connections", max_known_));
    ++known_;
    accept();
  }

  void forget(Connection& connection) {
    if (connection.is_known()) --known_;
    open_.erase(&connection);
    connections_ = open_.size();
    accept();
  }

  void close_overdue() {
    const auto now = Connection::Clock::now();
    std::vector<std::shared_ptr<Connection>> overdue;
    for (const auto& [_, connection] : open_) {
      if (connection->is_overdue(now, !is_accepting_)) overdue.push_back(connection);
    }
    for (const auto& connection : overdue) connection->close();
  }

  void tick() {
    clock_.expires_after(std::chrono::seconds(1));
    clock_.async_wait([this](std::error_code /*error*/) {
      close_overdue();
      accept();
      each_second_();
      tick();
    });
  }

  // What is still posted when the loop ends has shares in this.
  BodyBudget bodies_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer clock_{context_};
  Connection::Surroundings surroundings_;
  std::string url_;
  std::size_t max_known_;
  std::size_t max_strangers_ = std::min<std::size_t>(1000, eighths_of_descriptors(1));
  bool is_accepting_ = false;
  std::function<void()> each_second_;
  std::unordered_map<Connection*, std::shared_ptr<Connection>> open_;
  std::size_t known_ = 0;
  std::atomic<std::size_t> connections_ = 0;
  std::thread thread_;
};

Transport::Transport(const std::string& address, const Settings& settings)
    : loop_(std::make_unique<Loop>(net::Address::parse(address), settings)) {}

Transport::~Transport() { stop(); }

void Transport::start(Receiver receive, std::function<void()> each_second) {
  loop_->start(std::move(receive), std::move(each_second));
}

void Transport::stop() { loop_->stop(); }
void Transport::post(std::function<void()> task) { asio::post(loop_->context(), std::move(task)); }
const std::string& Transport::url() const { return loop_->url(); }
std::size_t Transport::connections() const { return loop_->connections(); }

}  // namespace tuplegrid::http
