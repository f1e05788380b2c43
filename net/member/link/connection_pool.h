#pragma once

#include <absl/container/inlined_vector.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "net/member/link/direct_connection.h"

namespace tuplegrid::net {

/// A session's direct connections, a few for each shard, made as blocking calls need them.
class ConnectionPool {
 public:
  ConnectionPool(Approach approach, Hello hello, std::size_t shard_count);

  /// The connections of one call, which go back when it ends.
  class Loan {
   public:
    explicit Loan(ConnectionPool& pool) : pool_(pool), by_shard_(pool.stocks_.size()) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { end(); }

    /// Borrows one for each shard that the calls go to. False if some can't be had.
    bool cover(std::span<const Call> calls);

    /// See `DirectConnection::exchange`.
    void exchange(std::span<Call> calls);

    void end();

   private:
    ConnectionPool& pool_;
    absl::InlinedVector<DirectConnection*, 4> by_shard_;
    absl::InlinedVector<DirectConnection*, 4> borrowed_;
  };

  /// Makes the calls under way fail, and lends no more.
  void shut();

  /// Waits until all are back.
  void await_return();

 private:
  struct Stock {
    std::vector<DirectConnection*> idle;
    std::size_t made = 0;
  };

  DirectConnection* borrow(ShardId shard);

  Approach approach_;
  Hello hello_;
  std::mutex mutex_;
  std::condition_variable all_back_;
  std::vector<Stock> stocks_;
  std::vector<std::unique_ptr<DirectConnection>> connections_;
  std::size_t lent_ = 0;
  bool shut_ = false;
};

}  // namespace tuplegrid::net
