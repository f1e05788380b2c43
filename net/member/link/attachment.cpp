#include "net/member/link/attachment.h"

#include <algorithm>
#include <atomic>

namespace tuplegrid::net {

class Attachment::ShardChannel final : public Channel {
 public:
  ShardChannel(EventLoop& loop, Socket socket, Attachment& attachment, Listener& listener)
      : Channel(loop, std::move(socket)), attachment_(attachment), listener_(listener) {}

  void send(Request request) {
    request.acknowledged = received_;
    unacknowledged_bytes_ = 0;
    Channel::send(request);
  }

  unsigned beat() {
    send({.verb = Verb::heartbeat});
    return silent_beats_++;
  }

 private:
  void on_received(FrameReader& frames) override {
    silent_beats_ = 0;
    listener_.on_replies(attachment_, [&](const ReplyHandler& visit) {
      frames.read_replies([&](const Reply& reply) {
        visit(reply);
        ++received_;
        unacknowledged_bytes_ += 128 + reply.body.size();
      });
    });
    // The shard keeps each reply until it hears that it has arrived.
    constexpr std::size_t most_unacknowledged_bytes = std::size_t{256} << 10;
    if (unacknowledged_bytes_ > most_unacknowledged_bytes) send({.verb = Verb::heartbeat});
  }

  void on_closed(const Error& why) override { listener_.on_lost(attachment_, why.what()); }

  Attachment& attachment_;
  Listener& listener_;
  unsigned silent_beats_ = 0;
  std::atomic<std::uint64_t> received_ = 1;  // The reply to `open_session`.
  std::atomic<std::size_t> unacknowledged_bytes_ = 0;
};

Attachment::Attachment(const Approach& approach, Hello hello, Duration session_timeout)
    : session_(hello.session) {
  for (hello.shard = 0; hello.shard < shard_count(); ++hello.shard) {
    DirectConnection connection(approach, hello);
    welcome_ = connection.welcome();
    Call call{hello.shard, {.verb = Verb::open_session, .number = 1, .timeout = session_timeout}};
    connection.call(call, approach.patience);
    sockets_.push_back(connection.release());
  }
  pool_.emplace(approach, hello, shard_count());
}

void Attachment::start(EventLoop& loop, Listener& listener) {
  for (Socket& socket : sockets_) {
    channels_
        .emplace_back(std::make_shared<ShardChannel>(loop, std::move(socket), *this, listener))
        ->start();
  }
}

void Attachment::close() {
  for (const auto& channel : channels_)
    channel->close({ErrorCode::unavailable, "another connection was lost"});
}

unsigned Attachment::beat() {
  unsigned longest = 0;
  for (const auto& channel : channels_) longest = std::max(longest, channel->beat());
  return longest;
}

void Attachment::send(ShardId shard, const Request& request) { channels_[shard]->send(request); }

}  // namespace tuplegrid::net
