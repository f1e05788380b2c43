#pragma once

#include <memory>

#include "net/member/cluster_member.h"
#include "net/member/socket.h"
#include "tuplegrid/server.h"

namespace tuplegrid::net {

/// Starts a member, and serves it on one port. Each connection says which shard it is for, and is
/// then moved to that shard's loop. Ending it closes them all.
class Acceptor {
 public:
  explicit Acceptor(const ServerOptions& options);
  ~Acceptor();

  const std::shared_ptr<Member>& member() const { return member_; }
  /// Null unless it is of a cluster. `member` then has only the shards of the default group.
  const std::shared_ptr<ClusterMember>& cluster() const { return cluster_; }
  const Address& address() const { return address_; }

 private:
  struct Listening;

  void stop();

  std::shared_ptr<ClusterMember> cluster_;
  std::shared_ptr<Member> member_;
  Address address_;
  std::shared_ptr<Listening> listening_;
};

}  // namespace tuplegrid::net
