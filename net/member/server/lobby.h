#pragma once

#include <memory>

#include "engine/intrusive_list.h"
#include "net/member/server/connections.h"
#include "net/member/server/users.h"

namespace tuplegrid::net {

/// Where a new connection stays until it has said who it is and which shard it is for. It can cost
/// little there: few bytes, a few seconds, and a place that it loses to later ones. All of it runs
/// on one loop.
class Lobby {
 public:
  /// Gives the connections of the group that a hello is for. Throws `moved` if it is for another
  /// member, or if the client is wrong about whether this is a cluster.
  using Directory = std::function<std::shared_ptr<Connections>(const Hello&)>;

  /// Without `users`, anyone may come in.
  Lobby(EventLoop& loop, Directory directory, std::shared_ptr<const Users> users,
        std::size_t max_connections, Log log);
  ~Lobby();

  void greet(Socket socket);

  /// None may be greeted afterwards.
  void close();

 private:
  class Greeting;

  Arrival admit(const Request& request, bool is_encrypted) const;
  void report(const Error& refusal);

  EventLoop& loop_;
  Directory directory_;
  std::shared_ptr<const Users> users_;
  Log log_;
  std::size_t max_waiting_;
  std::size_t max_connections_;
  /// Each client's connection holds a copy.
  std::shared_ptr<void> seat_ = std::make_shared<char>();
  /// The oldest comes first.
  engine::IntrusiveList<Greeting> waiting_;
  std::size_t waiting_count_ = 0;
  engine::Time next_report_{};
};

}  // namespace tuplegrid::net
