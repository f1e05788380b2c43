#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "net/member/direct_connection.h"

namespace tuplegrid::net {

/// A session's direct connections, a few for each shard, made as blocking calls need them.
class ConnectionPool {
 public:
  ConnectionPool(Address address, engine::SessionId session, std::size_t shard_count,
                 GridOptions options);

  /// Null if the shard's are all in use, or the pool is shut. Throws if a new one can't be made.
  DirectConnection* borrow(ShardId shard);
  void give_back(ShardId shard, DirectConnection* connection);

  /// Makes the calls under way fail, and lends no more.
  void shut();

  /// Waits until all are back.
  void await_return();

 private:
  struct Stock {
    std::vector<DirectConnection*> idle;
    std::size_t made = 0;
  };

  Address address_;
  engine::SessionId session_;
  GridOptions options_;
  std::mutex mutex_;
  std::condition_variable all_back_;
  std::vector<Stock> stocks_;
  std::vector<std::unique_ptr<DirectConnection>> connections_;
  std::size_t lent_ = 0;
  bool shut_ = false;
};

}  // namespace tuplegrid::net
