#include "net/member/link/connection_pool.h"

#include <algorithm>

namespace tuplegrid::net {
namespace {

constexpr std::size_t connections_a_shard = 8;

}  // namespace

ConnectionPool::ConnectionPool(Approach approach, Hello hello, std::size_t shard_count)
    : approach_(std::move(approach)), hello_(std::move(hello)), stocks_(shard_count) {}

DirectConnection* ConnectionPool::borrow(ShardId shard) {
  std::unique_lock lock(mutex_);
  Stock& stock = stocks_[shard];
  if (stock.idle.empty() && stock.made < connections_a_shard && !shut_) {
    ++stock.made;
    lock.unlock();
    try {
      Hello hello = hello_;
      hello.shard = shard;
      auto made = std::make_unique<DirectConnection>(approach_, hello);
      lock.lock();
      stock.idle.push_back(connections_.emplace_back(std::move(made)).get());
    } catch (const Error&) {
      // The channels may still serve. The place stays taken, so later calls soon stop trying.
      return nullptr;
    }
  }
  if (stock.idle.empty() || shut_) return nullptr;
  DirectConnection* const connection = stock.idle.back();
  stock.idle.pop_back();
  ++lent_;
  return connection;
}

bool ConnectionPool::Loan::cover(std::span<const Call> calls) {
  return std::ranges::all_of(calls, [&](const Call& call) {
    DirectConnection*& connection = by_shard_[call.shard];
    if (connection != nullptr) return true;
    connection = pool_.borrow(call.shard);
    if (connection != nullptr) borrowed_.push_back(connection);
    return connection != nullptr;
  });
}

void ConnectionPool::Loan::exchange(std::span<Call> calls) {
  for (Call& call : calls) by_shard_[call.shard]->add(call);
  DirectConnection::exchange(borrowed_);
}

void ConnectionPool::Loan::end() {
  if (borrowed_.empty()) return;
  const std::lock_guard lock(pool_.mutex_);
  for (std::size_t shard = 0; shard < by_shard_.size(); ++shard) {
    if (by_shard_[shard] != nullptr) pool_.stocks_[shard].idle.push_back(by_shard_[shard]);
  }
  pool_.lent_ -= borrowed_.size();
  borrowed_.clear();
  if (pool_.lent_ == 0) pool_.all_back_.notify_all();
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
