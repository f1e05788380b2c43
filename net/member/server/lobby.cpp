#include "net/member/server/lobby.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <asio/steady_timer.hpp>

#include "net/client/client.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t hello_frame_bytes = 1024;
constexpr std::size_t handshake_bytes = 16 << 10;
constexpr std::size_t most_waiting = 4096;
constexpr std::chrono::seconds time_to_log_in(10);

/// Some are kept for the journal, the loops and other members.
std::size_t descriptors_for_clients() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 2, 256);
}

}  // namespace

class Lobby::Greeting final : public Channel, public engine::ListNode<> {
 public:
  Greeting(Lobby& lobby, Socket socket)
      : Channel(lobby.loop_, std::move(socket)),
        lobby_(lobby),
        deadline_(lobby.loop_.context(), time_to_log_in) {
    reader().limit_frames(hello_frame_bytes);
    lobby.waiting_.push_back(*this);
    ++lobby.waiting_count_;
  }

  void begin() {
    deadline_.async_wait([self = shared_from_this()](std::error_code) {
      self->close({ErrorCode::unavailable, "it took too long to log in"});
    });
    start();
  }

 private:
  void on_received(FrameReader& frames) override {
    std::optional<Arrival> arrival;
    try {
      if (received_bytes() > handshake_bytes)
        throw Error(ErrorCode::protocol, "a client sent too much before it logged in");
      frames.read_requests([&](const Request& request) {
        if (request.verb != Verb::hello || arrival)
          throw Error(ErrorCode::protocol, "a client must say hello, and wait for the answer");
        arrival = lobby_.admit(request, is_encrypted());
      });
      if (!arrival) return;
      const std::shared_ptr<Connections> destination = lobby_.directory_(arrival->hello);
      if (arrival->hello.shard >= destination->shard_count())
        throw Error(ErrorCode::protocol, "a client asked for a shard that doesn't exist");
      leave();
      destination->take(detach(), std::move(*arrival));
    } catch (const Error& refusal) {
      refuse(refusal);
      throw;
    }
  }

  void on_closed(const Error& why) override {
    if (why.code() != ErrorCode::unavailable && why.code() != ErrorCode::moved) lobby_.report(why);
    leave();
  }

  void leave() {
    unlink();
    --lobby_.waiting_count_;
    deadline_.cancel();
  }

  Lobby& lobby_;
  asio::steady_timer deadline_;
};

Lobby::Lobby(EventLoop& loop, Directory directory, std::shared_ptr<const Users> users,
             std::size_t max_connections, Log log)
    : loop_(loop),
      directory_(std::move(directory)),
      users_(std::move(users)),
      log_(std::move(log)),
      max_waiting_(std::min(most_waiting, descriptors_for_clients() / 4)),
      max_connections_(std::min(max_connections, descriptors_for_clients() - max_waiting_)) {}

Lobby::~Lobby() = default;

void Lobby::greet(Socket socket) {
  if (waiting_count_ >= max_waiting_ && !waiting_.empty())
    waiting_.pop_front().close({ErrorCode::unavailable, "too many wait to log in"});
  if (users_) socket.offer_tls(users_->tls());
  std::make_shared<Greeting>(*this, std::move(socket))->begin();
}

Arrival Lobby::admit(const Request& request, bool is_encrypted) const {
  Arrival arrival{Hello::decode(request.body), request.number};
  Hello& hello = arrival.hello;
  if (users_) {
    if (!is_encrypted) throw Error(ErrorCode::unauthenticated, "it needs credentials");
    arrival.login = users_->log_in(hello.user, std::exchange(hello.secret, {}));
    if (arrival.login && hello.session != session_of(hello.session_key))
      throw Error(ErrorCode::unauthenticated, "the session is another's");
  }
  // Members, which have no session, must reach each other however many clients there are.
  if (hello.session == 0) return arrival;
  if (static_cast<std::size_t>(seat_.use_count()) > max_connections_) {
    throw Error(ErrorCode::too_large,
                fmt::format("it is at its limit of {} connections", max_connections_));
  }
  arrival.seat = seat_;
  return arrival;
}

// Strangers must not be able to fill the log.
void Lobby::report(const Error& refusal) {
  const engine::Time now = system_time();
  if (now < next_report_) return;
  next_report_ = now + std::chrono::seconds(1);
  write_log(log_, fmt::format("refused a connection: {}", refusal.what()));
}

void Lobby::close() {
  while (!waiting_.empty()) waiting_.pop_front().close(server_stopping());
}

}  // namespace tuplegrid::net
