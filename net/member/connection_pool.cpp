#include "net/member/connection_pool.h"

namespace tuplegrid::net {
namespace {

constexpr std::size_t connections_a_shard = 8;

}  // namespace

ConnectionPool::ConnectionPool(Address address, engine::SessionId session, std::size_t shard_count,
                               GridOptions options)
    : address_(std::move(address)),
      session_(session),
      options_(std::move(options)),
      stocks_(shard_count) {}

DirectConnection* ConnectionPool::borrow(ShardId shard) {
  std::unique_lock lock(mutex_);
  Stock& stock = stocks_[shard];
  if (stock.idle.empty() && stock.made < connections_a_shard && !shut_) {
    // If connecting fails, the place stays taken, and later calls soon stop trying.
    ++stock.made;
    lock.unlock();
    auto made = std::make_unique<DirectConnection>(address_, Hello{session_, shard}, options_);
    lock.lock();
    stock.idle.push_back(connections_.emplace_back(std::move(made)).get());
  }
  if (stock.idle.empty() || shut_) return nullptr;
  DirectConnection* const connection = stock.idle.back();
  stock.idle.pop_back();
  ++lent_;
  return connection;
}

void ConnectionPool::give_back(ShardId shard, DirectConnection* connection) {
  const std::lock_guard lock(mutex_);
  stocks_[shard].idle.push_back(connection);
  if (--lent_ == 0) all_back_.notify_all();
}

void ConnectionPool::shut() {
  const std::lock_guard lock(mutex_);
  shut_ = true;
  for (const auto& connection : connections_) connection->shut_down();
}

void ConnectionPool::await_return() {
  std::unique_lock lock(mutex_);
  all_back_.wait(lock, [&] { return lent_ == 0; });
}

}  // namespace tuplegrid::net
