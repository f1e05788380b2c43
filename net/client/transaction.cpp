#include "tuplegrid/transaction.h"

#include "net/client/transaction_client.h"
#include "tuplegrid/grid.h"

namespace tuplegrid {

using net::Intent;
using net::OperationCode;

Transaction Grid::transaction(const TransactionOptions& options) const {
  return Transaction(std::make_unique<net::TransactionClient>(client_, options.pessimistic));
}

Transaction::Transaction(std::unique_ptr<net::TransactionClient> client)
    : client_(std::move(client)) {}
Transaction::Transaction(Transaction&& other) noexcept = default;
Transaction& Transaction::operator=(Transaction&& other) noexcept = default;
Transaction::~Transaction() = default;

net::TransactionClient& Transaction::client() const {
  if (!client_) throw Error(ErrorCode::invalid_argument, "the transaction has ended");
  return *client_;
}

std::optional<Entry> Transaction::get(const Space& space, KeyView key) {
  return client().run(space.client_, Intent::waiting(OperationCode::get, key, no_wait));
}

std::optional<Entry> Transaction::take(const Space& space, KeyView key) {
  return client().run(space.client_, Intent::waiting(OperationCode::take, key, no_wait));
}

std::optional<Entry> Transaction::update(const Space& space, KeyView key, const Update& update) {
  return client().run(space.client_, Intent::to_update(key, update));
}

void Transaction::put(const Space& space, TupleView tuple, const PutOptions& options) {
  client().run(space.client_, Intent::to_put(OperationCode::put, tuple, options));
}

void Transaction::complete(Lock& lock) {
  client().end_lock(lock.held_, OperationCode::complete, no_wait);
}

void Transaction::release(Lock& lock, Duration delay) {
  client().end_lock(lock.held_, OperationCode::release, delay);
}

void Transaction::commit() {
  client();
  std::exchange(client_, nullptr)->commit();
}

void Transaction::roll_back() { client_.reset(); }

}  // namespace tuplegrid
