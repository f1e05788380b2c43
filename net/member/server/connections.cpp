#include "net/member/server/connections.h"

#include <fmt/format.h>

#include <asio/steady_timer.hpp>

#include "engine/intrusive_list.h"
#include "net/client/client.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t pausing_bytes = std::size_t{8} << 20;
// Listeners and calls that were waiting go on during a pause.
constexpr std::size_t most_unsent_bytes = std::size_t{1} << 30;
constexpr std::chrono::seconds sweep_interval(5);

}  // namespace

/// What belongs to one shard's loop.
struct Connections::Group {
  engine::IntrusiveList<Connection> open;
  /// Is there while a sweep is due.
  std::optional<asio::steady_timer> sweeping;
  bool closed = false;
};

class Connections::Connection final : public Channel, public engine::ListNode<>, ReplySink {
 public:
  Connection(Connections& owner, Socket socket, Arrival arrival)
      : Channel(owner.member_.shard(arrival.hello.shard).loop(), std::move(socket)),
        owner_(owner),
        session_(arrival.hello.session),
        shard_(arrival.hello.shard),
        seat_(std::move(arrival.seat)),
        line_(*this, arrival.hello.generation, std::move(arrival.login)) {
    if (session_ != 0) reader().limit_frames(frame_limit(owner.member_.max_tuple_bytes()));
  }

  /// Whether the sweep before found it without a session too.
  bool is_abandoned(const Sessions& sessions) {
    const bool lacks_session = session_ != 0 && !sessions.has(session_);
    return std::exchange(lacked_session_, lacks_session) && lacks_session;
  }

 private:
  void on_received(FrameReader& frames) override {
    try {
      frames.read_requests([this](const Request& request) {
        owner_.member_.submit(shard_, {session_, nullptr, &line_, line_.login()}, request);
        if (must_pause()) reader().stop();
      });
    } catch (const Error& error) {
      write_log(owner_.log_, fmt::format("closed a connection: {}", error.what()));
      refuse(error);
      throw;
    }
  }

  void deliver(const Reply& reply) override {
    if (is_cut_off_) return;
    if (unsent_bytes() > most_unsent_bytes) {
      // Nothing may follow a reply that is left out. The client asks for it again, as after any
      // cut.
      is_cut_off_ = true;
      return owner_.member_.shard(shard_).loop().post([self = shared_from_this()] {
        self->close({ErrorCode::unavailable, "it reads too slowly"});
      });
    }
    if (reply.body.size() + reply.definition.size() <= body_limit(max_tuple_bytes))
      return send(reply);
    const Error error = message_too_large(max_tuple_bytes);
    send(Reply{.number = reply.number, .error = error.code(), .body = error.what()});
  }

  void on_closed(const Error& /*why*/) override {
    if (const auto shard = owner_.member_.shard(shard_).enter()) shard->close(line_);
    seat_.reset();
    unlink();
  }

  bool must_pause() const override { return unsent_bytes() > pausing_bytes; }

  Connections& owner_;
  engine::SessionId session_;
  ShardId shard_;
  std::shared_ptr<void> seat_;
  Line line_;
  bool lacked_session_ = false;
  bool is_cut_off_ = false;
};

Connections::Connections(Member& member, Log log)
    : member_(member), log_(std::move(log)), groups_(member.shard_count()) {}

Connections::~Connections() = default;

void Connections::take(Socket socket, Arrival arrival) {
  const ShardId shard = arrival.hello.shard;
  member_.shard(shard).loop().post([this, self = shared_from_this(), shard,
                                    socket = std::move(socket),
                                    arrival = std::move(arrival)] mutable {
    Group& group = groups_[shard];
    if (group.closed) return;
    const std::uint64_t request = arrival.request;
    const auto connection =
        std::make_shared<Connection>(*this, std::move(socket), std::move(arrival));
    group.open.push_back(*connection);
    if (!group.sweeping) sweep_later(shard);
    const engine::Buffer welcome = Welcome{groups_.size(), member_.max_tuple_bytes()}.encode();
    connection->send(Reply{.number = request, .body = welcome.view()});
    connection->start();
  });
}

void Connections::sweep_later(ShardId shard) {
  groups_[shard]
      .sweeping.emplace(member_.shard(shard).loop().context(), sweep_interval)
      .async_wait([self = shared_from_this(), shard](std::error_code) { self->sweep(shard); });
}

// A client that is frozen, or cut off, loses its session but closes nothing.
void Connections::sweep(ShardId shard) {
  Group& group = groups_[shard];
  group.sweeping.reset();
  if (group.open.empty()) return;
  std::vector<Connection*> abandoned;
  if (const auto visit = member_.shard(shard).enter()) {
    group.open.for_each([&](Connection& connection) {
      if (connection.is_abandoned(visit->sessions())) abandoned.push_back(&connection);
    });
  }
  for (Connection* connection : abandoned) connection->close(session_lost());
  sweep_later(shard);
}

std::vector<Socket> Connections::close() {
  std::vector<Socket> sockets;
  for (ShardId shard = 0; shard < groups_.size(); ++shard) {
    member_.shard(shard).loop().run([&sockets, &group = groups_[shard]] {
      group.closed = true;
      group.sweeping.reset();
      while (!group.open.empty())
        sockets.push_back(group.open.pop_front().close(server_stopping()));
    });
  }
  return sockets;
}

}  // namespace tuplegrid::net
