#include "net/member/connections.h"

#include <fmt/format.h>

#include "net/client/client.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t hello_frame_bytes = 1024;
constexpr std::size_t most_unsent_bytes = std::size_t{8} << 20;

}  // namespace

class Connections::Tracked : public Channel, public engine::ListNode<> {
 public:
  Tracked(Connections& owner, ShardId shard, Socket socket)
      : Channel(owner.member_.shard(shard).loop(), std::move(socket)), owner_(owner) {
    owner.groups_[shard].open.push_back(*this);
  }

 protected:
  Connections& owner() const { return owner_; }
  virtual void on_request(const Request& request) = 0;
  virtual void after_requests() {}

  void on_closed(std::string_view /*why*/) override { unlink(); }

 private:
  void on_received(FrameReader& frames) final {
    try {
      frames.read_requests([this](const Request& request) { on_request(request); });
    } catch (const Error& error) {
      write_log(owner_.log_, fmt::format("closed a connection: {}", error.what()));
      // Number 0 is no request's, and tells the client why it is being cut off.
      send(Reply::of(error));
      throw;
    }
    after_requests();
  }

  Connections& owner_;
};

class Connections::Connection final : public Tracked, ReplySink {
 public:
  Connection(Connections& owner, const Hello& hello, Socket socket)
      : Tracked(owner, hello.shard, std::move(socket)), hello_(hello) {}

 private:
  void deliver(const Reply& reply) override {
    if (reply.body.size() + reply.definition.size() <= max_body_bytes) return send(reply);
    const Error error = message_too_large();
    send(Reply{.number = reply.number, .error = error.code(), .body = error.what()});
  }

  void on_request(const Request& request) override {
    owner().member_.submit(hello_.shard, {hello_.session, nullptr, &line_}, request);
  }

  void on_closed(std::string_view why) override {
    if (const auto shard = owner().member_.shard(hello_.shard).enter()) {
      shard->close(line_);
    }
    Tracked::on_closed(why);
  }

  bool pauses_at(std::size_t unsent_bytes) const override {
    return unsent_bytes > most_unsent_bytes;
  }

  Hello hello_;
  Line line_{*this, hello_.generation};
};

class Connections::Greeting final : public Tracked {
 public:
  Greeting(Connections& owner, Socket socket) : Tracked(owner, 0, std::move(socket)) {
    reader().limit_frames(hello_frame_bytes);
  }

 private:
  void on_request(const Request& request) override {
    if (request.verb != Verb::hello || hello_) {
      throw Error(ErrorCode::protocol, "a client must say hello, and wait for the answer");
    }
    hello_ = Hello::decode(request.body);
    request_ = request.number;
    try {
      if (!owner().directory_ && !hello_->group.empty())
        throw Error(ErrorCode::moved, "it is no member of a cluster");
      destination_ = owner().directory_ ? owner().directory_(*hello_) : owner().shared_from_this();
    } catch (const Error& error) {
      hello_.reset();
      return send(Reply{.number = request_, .error = error.code(), .body = error.what()});
    }
    if (hello_->shard >= destination_->groups_.size()) {
      throw Error(ErrorCode::protocol, "a client asked for a shard that doesn't exist");
    }
  }

  void after_requests() override {
    if (!hello_) return;
    unlink();
    std::exchange(destination_, nullptr)->hand_over(detach(), *hello_, request_);
  }

  std::optional<Hello> hello_;
  std::shared_ptr<Connections> destination_;
  std::uint64_t request_ = 0;
};

Connections::Connections(Member& member, Log log, Directory directory)
    : member_(member),
      log_(std::move(log)),
      directory_(std::move(directory)),
      groups_(member.shard_count()) {}

void Connections::greet(Socket socket) {
  std::make_shared<Greeting>(*this, std::move(socket))->start();
}

void Connections::hand_over(Socket socket, const Hello& hello, std::uint64_t request) {
  const auto moving = std::make_shared<Socket>(std::move(socket));
  member_.shard(hello.shard).loop().post([self = shared_from_this(), moving, hello, request] {
    if (self->groups_[hello.shard].closed) return;
    const auto connection = std::make_shared<Connection>(*self, hello, std::move(*moving));
    connection->send(Reply{.number = request, .count = self->groups_.size()});
    connection->start();
  });
}

std::vector<Socket> Connections::close() {
  std::vector<Socket> sockets;
  for (ShardId shard = 0; shard < groups_.size(); ++shard) {
    member_.shard(shard).loop().run([&sockets, &group = groups_[shard]] {
      group.closed = true;
      while (!group.open.empty())
        sockets.push_back(group.open.pop_front().close("the server is stopping"));
    });
  }
  return sockets;
}

}  // namespace tuplegrid::net
