#pragma once

#include <memory>
#include <vector>

#include "net/member/member.h"
#include "net/member/wire/channel.h"

namespace tuplegrid::net {

/// One who has been let in.
struct Arrival {
  Hello hello;
  /// The number of its hello.
  std::uint64_t request = 0;
  LoginPointer login{};
  /// Is kept for as long as the connection.
  std::shared_ptr<void> seat{};
};

inline Error server_stopping() { return {ErrorCode::unavailable, "the server is stopping"}; }

/// The server's ends of its clients' connections, each on its shard's loop.
class Connections : public std::enable_shared_from_this<Connections> {
 public:
  Connections(Member& member, Log log);
  ~Connections();

  std::size_t shard_count() const { return member_.shard_count(); }

  /// Answers the hello. Any thread.
  void take(Socket socket, Arrival arrival);

  /// Ends them all and gives their sockets, from a thread that is no shard's.
  std::vector<Socket> close();

 private:
  class Connection;
  struct Group;

  void sweep_later(ShardId shard);
  void sweep(ShardId shard);

  Member& member_;
  Log log_;
  std::vector<Group> groups_;
};

}  // namespace tuplegrid::net
