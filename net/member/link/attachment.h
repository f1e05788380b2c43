#pragma once

#include <memory>
#include <vector>

#include "net/member/link/connection_pool.h"
#include "net/member/wire/channel.h"

namespace tuplegrid::net {

/// One generation of a session's connections: a channel to each shard, and a pool of direct ones.
/// They all fail together.
class Attachment : public std::enable_shared_from_this<Attachment> {
 public:
  /// Is called on the loop.
  class Listener {
   public:
    /// `read` visits the replies that have come.
    virtual void on_replies(Attachment& attachment,
                            const std::function<void(const ReplyHandler&)>& read) = 0;
    virtual void on_lost(Attachment& attachment, std::string_view why) = 0;

   protected:
    ~Listener() = default;
  };

  /// Connects, and opens or resumes the session on every shard. Throws as a DirectConnection does,
  /// or `session_lost`.
  Attachment(const Approach& approach, Hello hello, Duration session_timeout);

  engine::SessionId session() const { return session_; }
  std::size_t shard_count() const { return welcome_.shard_count; }
  std::size_t max_tuple_bytes() const { return welcome_.max_tuple_bytes; }
  ConnectionPool& pool() { return *pool_; }

  // These run on the loop.
  void start(EventLoop& loop, Listener& listener);
  void close();

  /// Sends heartbeats. Gives how many in a row some shard has left unanswered.
  unsigned beat();

  /// Any thread, once started.
  void send(ShardId shard, const Request& request);

 private:
  class ShardChannel;

  engine::SessionId session_;
  Welcome welcome_{.shard_count = 1};
  std::vector<Socket> sockets_;
  std::optional<ConnectionPool> pool_;
  std::vector<std::shared_ptr<ShardChannel>> channels_;
};

}  // namespace tuplegrid::net
