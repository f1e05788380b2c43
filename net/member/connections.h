#pragma once

#include <memory>
#include <vector>

#include "engine/intrusive_list.h"
#include "net/member/channel.h"
#include "net/member/member.h"

namespace tuplegrid::net {

/// The server's ends of its clients' connections.
class Connections : public std::enable_shared_from_this<Connections> {
 public:
  /// In a cluster, gives those of the group that a hello is for. Throws `moved` if it is for
  /// another member, or is that of a client which expects a single server.
  using Directory = std::function<std::shared_ptr<Connections>(const Hello&)>;
  Connections(Member& member, Log log, Directory directory = {});

  /// Takes a new connection, on the loop of shard 0.
  void greet(Socket socket);

  /// Ends them all and gives their sockets, from a thread that is no shard's. None may be greeted
  /// afterwards.
  std::vector<Socket> close();

 private:
  class Tracked;
  class Greeting;
  class Connection;

  /// Each belongs to one shard's loop.
  struct Group {
    engine::IntrusiveList<Tracked> open;
    bool closed = false;
  };

  void hand_over(Socket socket, const Hello& hello, std::uint64_t request);

  Member& member_;
  Log log_;
  Directory directory_;
  std::vector<Group> groups_;
};

}  // namespace tuplegrid::net
