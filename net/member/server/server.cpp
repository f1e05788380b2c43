#include "tuplegrid/server.h"

#include "net/member/server/acceptor.h"

namespace tuplegrid {

Server::Server(const ServerOptions& options)
    : acceptor_(std::make_unique<net::Acceptor>(options)) {}

Server::~Server() = default;

std::string Server::address() const { return acceptor_->address().to_string(); }

const ServerOptions& Server::options() const { return acceptor_->options(); }

Grid Server::grid(const GridOptions& options) const { return acceptor_->open(options); }

User Server::authenticate(const Credentials& credentials) const {
  return acceptor_->log_in(credentials)->user;
}

Statistics Server::statistics(const StatisticsOptions& options) const {
  Statistics totals;
  for (const auto& member : acceptor_->members()) member->measure(totals, options);
  return totals;
}

Grid Grid::join(const ClusterOptions& cluster, const std::optional<std::filesystem::path>& folder,
                const GridOptions& options) {
  const auto acceptor = std::make_shared<net::Acceptor>(ServerOptions{.listen = "127.0.0.1:0",
                                                                      .data = folder,
                                                                      .poll = options.poll,
                                                                      .log = options.log,
                                                                      .cluster = cluster});
  return acceptor->open(options, acceptor);
}

}  // namespace tuplegrid
