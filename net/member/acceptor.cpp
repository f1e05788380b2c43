#include "net/member/acceptor.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include "net/client/client.h"
#include "net/member/binding.h"
#include "net/member/cluster_link.h"
#include "net/member/connections.h"
#include "net/member/embedded_link.h"

namespace tuplegrid {

using asio::ip::tcp;

namespace net {

tcp::acceptor bind_to(const Address& address, asio::io_context& context) {
  const tcp::endpoint endpoint =
      *tcp::resolver(context)
           .resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service)
           .begin();
  if (!endpoint.address().is_loopback()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} is not a loopback address, and without TLS and credentials "
                            "anyone who reached it could read and change the data",
                            address.host));
  }
  tcp::acceptor acceptor(context, endpoint.protocol());
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  acceptor.bind(endpoint);
  return acceptor;
}

struct Acceptor::Listening : std::enable_shared_from_this<Listening> {
  Listening(Member& member, std::shared_ptr<Connections> first, Log given_log)
      : acceptor(member.shard(0).loop().context()),
        pause(acceptor.get_executor()),
        connections(std::move(first)),
        log(std::move(given_log)) {}

  void accept() {
    acceptor.async_accept(
        [this, self = shared_from_this()](std::error_code error, tcp::socket socket) {
          if (!acceptor.is_open()) return;
          if (error) return retry_later(error);
          // If the client has gone already, the first read will tell.
          std::ignore = socket.set_option(tcp::no_delay(true), error);
          fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
          connections->greet(Socket(socket.release()));
          accept();
        });
  }

  // Out of descriptors, most likely, and trying again at once would only spin.
  void retry_later(std::error_code error) {
    write_log(log, fmt::format("can't accept a connection: {}", error.message()));
    pause.expires_after(std::chrono::milliseconds(250));
    pause.async_wait([self = shared_from_this()](std::error_code) {
      if (self->acceptor.is_open()) self->accept();
    });
  }

  tcp::acceptor acceptor;
  asio::steady_timer pause;
  std::shared_ptr<Connections> connections;
  Log log;
};

Acceptor::Acceptor(const ServerOptions& options) : address_(Address::parse(options.listen)) {
  MemberSetup setup{
      .options = options.member, .poll = options.poll, .on_shutdown = options.on_shutdown};
  if (options.data) setup.journal = {*options.data, options.log};
  try {
    // A bad address is refused before a long recovery, and clients are until after it.
    asio::io_context scratch(1);
    tcp::acceptor bound = bind_to(address_, scratch);
    const tcp::endpoint endpoint = bound.local_endpoint();
    address_ = {endpoint.address().to_string(), endpoint.port()};
    setup.address = address_.to_string();
    if (const std::optional<ClusterOptions>& cluster = options.cluster) {
      const std::string advertised = cluster->advertise.empty()
                                         ? setup.address
                                         : Address::parse(cluster->advertise).to_string();
      cluster_ = std::make_shared<ClusterMember>(options, *cluster, advertised);
    }
    member_ = cluster_ ? cluster_->shards(default_group) : Member::start(setup);
    listening_ = std::make_shared<Listening>(
        *member_,
        cluster_ ? cluster_->connections({.group = std::string(default_group)})
                 : std::make_shared<Connections>(*member_, options.log),
        options.log);
    listening_->acceptor.assign(endpoint.protocol(), bound.release());
    listening_->acceptor.listen();
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::unavailable, fmt::format("can't listen on {}: {}", address_.to_string(),
                                                    error.code().message()));
  }
  member_->shard(0).loop().run([&] { listening_->accept(); });
  try {
    if (cluster_) cluster_->join();
  } catch (const Error&) {
    stop();
    throw;
  }
}

Acceptor::~Acceptor() { stop(); }

void Acceptor::stop() {
  if (cluster_) cluster_->leave();
  member_->shard(0).loop().run([&] {
    std::error_code ignored;
    std::ignore = listening_->acceptor.close(ignored);
  });
  // A session's end passes the gate after every earlier reply, so those are sent, not cut off.
  if (!cluster_) open_embedded(member_, {}).close();
  // Clients see the end only once the folder is free, so that one can start the next server at
  // once.
  const std::vector<Socket> sockets =
      cluster_ ? cluster_->stop() : listening_->connections->close();
  listening_.reset();
  member_.reset();
}

}  // namespace net

Server::Server(const ServerOptions& options)
    : acceptor_(std::make_unique<net::Acceptor>(options)) {}

Server::~Server() = default;

std::string Server::address() const { return acceptor_->address().to_string(); }

Grid Server::grid(const GridOptions& options) const {
  const std::shared_ptr<net::ClusterMember>& cluster = acceptor_->cluster();
  return cluster ? net::open_cluster({{cluster->address()}, cluster}, options)
                 : open_embedded(acceptor_->member(), options);
}

Grid Grid::join(const ClusterOptions& cluster, const std::optional<std::filesystem::path>& folder,
                const GridOptions& options) {
  const auto acceptor = std::make_shared<net::Acceptor>(ServerOptions{.listen = "127.0.0.1:0",
                                                                      .data = folder,
                                                                      .poll = options.poll,
                                                                      .log = options.log,
                                                                      .cluster = cluster});
  return net::open_cluster({{acceptor->cluster()->address()}, acceptor->cluster(), acceptor},
                           options);
}

}  // namespace tuplegrid
