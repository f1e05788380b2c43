#include "net/member/wire/dial.h"

#include <netinet/tcp.h>

#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <list>

#include "net/member/wire/channel.h"

namespace tuplegrid::net {
namespace {

using asio::ip::tcp;

constexpr std::chrono::seconds patience(3);
constexpr std::size_t most_early_bytes = std::size_t{8} << 20;

class Dial final : public Wire, public std::enable_shared_from_this<Dial> {
 public:
  Dial(EventLoop& loop, const Pass& pass, const Hello& hello, WireEvents events)
      : loop_(loop), tls_(pass.tls()), hello_(pass.sign(hello)), events_(std::move(events)) {}

  void start(const std::string& text) {
    if (has_ended_) return;
    attempt_.emplace(loop_.context());
    attempt_->timer.async_wait([self = shared_from_this()](std::error_code cancelled) {
      if (!cancelled) self->end({ErrorCode::unavailable, "it doesn't answer"});
    });
    try {
      const Address address = Address::parse(text);
      host_ = address.host;
      // The loop's one resolver may be stuck on a name for many seconds.
      std::error_code is_a_name;
      const asio::ip::address number = asio::ip::make_address(address.host, is_a_name);
      if (!is_a_name)
        return connect(tcp::resolver::results_type::create({number, address.port}, {}, {}));
      attempt_->resolver.async_resolve(
          address.host, std::to_string(address.port), tcp::resolver::numeric_service,
          [self = shared_from_this()](std::error_code error,
                                      const tcp::resolver::results_type& found) {
            error ? self->end({ErrorCode::unavailable, error.message()}) : self->connect(found);
          });
    } catch (const Error& error) {
      end(error);
    }
  }

  void send(const Request& request) override {
    const std::lock_guard lock(mutex_);
    if (is_open_) return channel_->send(request);
    if (!has_ended_ &&
        (early_bytes_ += request.body.size()) <= most_early_bytes + request.body.size())
      early_.emplace_back(request, request.body);
  }

  void send_at_once(const Request& request) override {
    std::unique_lock lock(mutex_);
    if (is_open_) return channel_->send_at_once(request);
    lock.unlock();
    send(request);
  }

  void close() override {
    // A post, unlike what is deferred, comes after the flush of what was sent.
    loop_.post([self = shared_from_this()] {
      self->events_ = {};
      self->end(grid_closed());
    });
  }

 private:
  class Outbound final : public Channel {
   public:
    Outbound(std::shared_ptr<Dial> dial, Socket socket)
        : Channel(dial->loop_, std::move(socket)), dial_(std::move(dial)) {}

   private:
    void on_received(FrameReader& frames) override { dial_->receive(frames); }
    void on_closed(const Error& why) override { dial_->end(why); }

    std::shared_ptr<Dial> dial_;
  };

  struct Attempt {
    explicit Attempt(asio::io_context& context)
        : resolver(context), socket(context), timer(context, patience) {}

    tcp::resolver resolver;
    tcp::socket socket;
    asio::steady_timer timer;
  };

  void connect(const tcp::resolver::results_type& endpoints) {
    if (has_ended_) return;
    asio::async_connect(
        attempt_.value().socket, endpoints,
        // Only the last address's error is passed on, and the member may be alive at another.
        [this](const std::error_code& before, const tcp::endpoint&) { return note(before), true; },
        [self = shared_from_this()](std::error_code error, const tcp::endpoint&) {
          if (!error) return self->greet();
          self->note(error);
          self->end({self->is_refused_.value_or(false) ? ErrorCode::moved : ErrorCode::unavailable,
                     error.message()});
        });
  }

  void note(const std::error_code& error) {
    // These come of a name's IPv6 address on a machine without IPv6.
    if (!error || error.value() == EADDRNOTAVAIL || error.value() == EAFNOSUPPORT) return;
    is_refused_ = is_refused_.value_or(true) && error == asio::error::connection_refused;
  }

  void greet() {
    if (has_ended_) return;
    Socket socket(attempt_.value().socket.release());
    // Without this, TCP would retry a cut link for minutes, ever more rarely.
    const unsigned limit = std::chrono::milliseconds(2 * patience).count();
    setsockopt(socket.descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof limit);
    try {
      socket.begin_tls(tls_, host_);
    } catch (const Error& error) {
      return end(error);
    }
    channel_ = std::make_shared<Outbound>(shared_from_this(), std::move(socket));
    channel_->send(Request{.verb = Verb::hello, .number = 1, .body = hello_.view()});
    channel_->start();
  }

  void receive(FrameReader& frames) {
    if (is_open_) {
      const auto read = [&](const ReplyHandler& visit) { frames.read_replies(visit); };
      return events_.on_replies ? events_.on_replies(read) : read([](const Reply&) {});
    }
    Answer greeting;
    frames.read_replies([&](const Reply& reply) { greeting.add(reply); });
    if (greeting.error) return end(*greeting.error);
    if (greeting.parts == 0) return;
    const Welcome welcome = Welcome::decode(greeting.body.view());
    attempt_.value().timer.cancel();
    std::unique_lock lock(mutex_);
    is_open_ = true;
    for (auto& [request, body] : std::exchange(early_, {}))
      request.body = body, channel_->send(request);
    lock.unlock();
    if (events_.on_open) events_.on_open(welcome);
  }

  void end(const Error& why) {
    std::unique_lock lock(mutex_);
    if (std::exchange(has_ended_, true)) return;
    is_open_ = false;
    const std::shared_ptr<Channel> channel = std::move(channel_);
    lock.unlock();
    if (attempt_) {
      std::error_code ignored;
      attempt_->resolver.cancel();
      attempt_->timer.cancel();
      std::ignore = attempt_->socket.close(ignored);
    }
    if (channel) channel->close(why);
    if (const auto on_lost = std::exchange(events_.on_lost, nullptr)) on_lost(why);
  }

  EventLoop& loop_;
  TlsContext tls_;
  std::string host_;
  engine::Buffer hello_;
  WireEvents events_;
  std::optional<Attempt> attempt_;
  std::optional<bool> is_refused_;

  std::mutex mutex_;
  std::shared_ptr<Channel> channel_;
  bool is_open_ = false;
  bool has_ended_ = false;
  std::list<std::pair<Request, std::string>> early_;
  std::size_t early_bytes_ = 0;
};

}  // namespace

std::shared_ptr<Wire> dial(EventLoop& loop, const std::string& address, const Pass& pass,
                           const Hello& hello, WireEvents events) {
  auto wire = std::make_shared<Dial>(loop, pass, hello, std::move(events));
  loop.post([wire, address] { wire->start(address); });
  return wire;
}

}  // namespace tuplegrid::net
