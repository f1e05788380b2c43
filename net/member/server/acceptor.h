#pragma once

#include <memory>

#include "net/member/server/cluster_member.h"
#include "net/member/server/lobby.h"
#include "tuplegrid/server.h"

namespace tuplegrid::net {

/// Starts a member, and serves it on one port. Each connection logs in, says which shard it is for,
/// and is then moved to that shard's loop. Ending it closes them all.
class Acceptor {
 public:
  explicit Acceptor(const ServerOptions& options);
  ~Acceptor();

  const ServerOptions& options() const { return options_; }
  const Address& address() const { return address_; }

  /// In a cluster, those of each group.
  std::vector<std::shared_ptr<Member>> members() const {
    return cluster_ ? cluster_->all_shards() : std::vector{member_};
  }

  /// Throws `unauthenticated`.
  LoginPointer log_in(const Credentials& credentials) const;

  /// A session inside this process. A cluster's keeps `keeps` until it ends.
  Grid open(const GridOptions& options, std::shared_ptr<void> keeps = {}) const;

 private:
  struct Listening;

  Lobby::Directory start_alone();
  Lobby::Directory start_in_cluster(const ClusterOptions& cluster);
  void stop();

  ServerOptions options_;
  /// Null without security.
  std::shared_ptr<Users> users_;
  /// Null unless it is of a cluster. `member_` then has only the shards of the default group.
  std::shared_ptr<ClusterMember> cluster_;
  std::shared_ptr<Member> member_;
  /// A single server's.
  std::shared_ptr<Connections> connections_;
  Address address_;
  std::shared_ptr<Listening> listening_;
};

}  // namespace tuplegrid::net
