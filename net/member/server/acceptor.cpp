#include "net/member/server/acceptor.h"

#include <fmt/format.h>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include "net/client/client.h"
#include "net/member/link/cluster_link.h"
#include "net/member/link/embedded_link.h"
#include "net/member/wire/binding.h"

namespace tuplegrid::net {

using asio::ip::tcp;

struct Acceptor::Listening : std::enable_shared_from_this<Listening> {
  Listening(EventLoop& loop, Lobby::Directory directory, const std::shared_ptr<Users>& users,
            const ServerOptions& options)
      : acceptor(loop.context()),
        pause(acceptor.get_executor()),
        lobby(loop, std::move(directory), users, options.max_connections, options.log),
        log(options.log) {}

  void accept() {
    acceptor.async_accept(
        [this, self = shared_from_this()](std::error_code error, tcp::socket socket) {
          if (!acceptor.is_open()) return;
          if (error) return retry_later(error);
          has_trouble = false;
          lobby.greet(Socket(socket.release()));
          accept();
        });
  }

  // Out of descriptors, most likely, and trying again at once would only spin.
  void retry_later(std::error_code error) {
    if (!std::exchange(has_trouble, true))
      write_log(log, fmt::format("can't accept a connection: {}", error.message()));
    pause.expires_after(std::chrono::milliseconds(100));
    pause.async_wait([self = shared_from_this()](std::error_code) {
      if (self->acceptor.is_open()) self->accept();
    });
  }

  tcp::acceptor acceptor;
  asio::steady_timer pause;
  Lobby lobby;
  Log log;
  bool has_trouble = false;
};

Acceptor::Acceptor(const ServerOptions& options)
    : options_(options), address_(Address::parse(options.listen)) {
  if (options.max_connections == 0)
    throw Error(ErrorCode::invalid_argument, "the limit of connections is at least 1");
  if (options.security) users_ = std::make_shared<Users>(*options.security, options.log);
  try {
    // A bad address is refused before a long recovery, and clients are until after it.
    asio::io_context scratch(1);
    tcp::acceptor bound = bind_to(address_, scratch, users_ != nullptr);
    const tcp::endpoint endpoint = bound.local_endpoint();
    const bool is_anywhere = endpoint.address().is_unspecified();
    // A certificate may be for the name, and not for the address that it stands for.
    address_ = {users_ && !is_anywhere ? address_.host : endpoint.address().to_string(),
                endpoint.port()};
    if (is_anywhere && options.cluster && options.cluster->advertise.empty()) {
      throw Error(
          ErrorCode::invalid_argument,
          "a member that listens on every address must advertise the one by which others reach it");
    }
    const Lobby::Directory directory =
        options.cluster ? start_in_cluster(*options.cluster) : start_alone();
    listening_ = std::make_shared<Listening>(member_->shard(0).loop(), directory, users_, options);
    listening_->acceptor.assign(endpoint.protocol(), bound.release());
    listening_->acceptor.listen();
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::unavailable, fmt::format("can't listen on {}: {}", address_.to_string(),
                                                    error.code().message()));
  }
  if (users_) {
    users_->follow([this] {
      for (const auto& member : members()) member->end_revoked_sessions();
    });
  }
  member_->shard(0).loop().run([&] { listening_->accept(); });
  try {
    if (cluster_) cluster_->join();
  } catch (const Error&) {
    stop();
    throw;
  }
}

Lobby::Directory Acceptor::start_alone() {
  MemberSetup setup{.options = options_.member,
                    .poll = options_.poll,
                    .on_shutdown = options_.on_shutdown,
                    .address = address_.to_string()};
  if (options_.data) setup.journal = {*options_.data, options_.log};
  member_ = Member::start(setup);
  connections_ = std::make_shared<Connections>(*member_, options_.log);
  return [this](const Hello& hello) {
    if (!hello.group.empty()) throw Error(ErrorCode::moved, "it is no member of a cluster");
    return connections_;
  };
}

Lobby::Directory Acceptor::start_in_cluster(const ClusterOptions& cluster) {
  const Address advertised =
      cluster.advertise.empty() ? address_ : Address::parse(cluster.advertise);
  cluster_ = std::make_shared<ClusterMember>(options_, cluster, advertised.to_string(),
                                             users_ ? Pass(users_->of_members()) : Pass());
  member_ = cluster_->shards(default_group);
  return [this](const Hello& hello) { return cluster_->connections(hello); };
}

LoginPointer Acceptor::log_in(const Credentials& credentials) const {
  if (!users_) throw Error(ErrorCode::unauthenticated, "the server has no users");
  // Without a name they would be a member's.
  if (credentials.user.empty()) throw Error(ErrorCode::unauthenticated, "a user needs a name");
  return users_->log_in(credentials.user, credentials.secret);
}

Grid Acceptor::open(const GridOptions& options, std::shared_ptr<void> keeps) const {
  std::optional<Credentials> credentials = options.credentials;
  const LoginPointer login = credentials ? log_in(*credentials) : nullptr;
  if (!cluster_) return open_embedded(member_, options, login);
  if (credentials) credentials->authority = users_->of_members().authority;
  return open_cluster({{cluster_->address()},
                       cluster_,
                       std::move(keeps),
                       credentials ? Pass(credentials) : cluster_->pass(),
                       login},
                      options);
}

Acceptor::~Acceptor() { stop(); }

void Acceptor::stop() {
  if (cluster_) cluster_->leave();
  member_->shard(0).loop().run([&] {
    std::error_code ignored;
    std::ignore = listening_->acceptor.close(ignored);
    listening_->lobby.close();
  });
  if (users_) users_->stop();
  // A session's end passes the gate after every earlier reply, so those are sent, not cut off.
  if (!cluster_) open_embedded(member_, {}).close();
  // Clients see the end only once the folder is free, so that one can start the next server at
  // once.
  const std::vector<Socket> sockets = cluster_ ? cluster_->stop() : connections_->close();
  listening_.reset();
  member_.reset();
}

}  // namespace tuplegrid::net
