#include "tuplegrid/batch.h"

#include "net/client/held_lock.h"
#include "net/client/operations.h"

namespace tuplegrid {

using net::Intent;
using net::OperationCode;

namespace {

void end_lock(net::OperationBatch& operations, OperationCode code, net::HeldLock* held,
              Lock& lock) {
  if (held == nullptr || held->ended) {
    return operations.refuse({ErrorCode::lock_lost, "the lock has ended"});
  }
  if (&held->space->client() != &operations.space()->client() ||
      held->space->schema()->id() != operations.space()->schema()->id()) {
    return operations.refuse(
        {ErrorCode::invalid_argument, "the lock is of another space or session"});
  }
  operations.add(Intent::on_key(code, held->key(), held->token));
  operations.keep(std::move(lock), *held);
}

}  // namespace

Batch::Batch(std::shared_ptr<net::SpaceClient> space)
    : operations_(std::make_unique<net::OperationBatch>(std::move(space))) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::add(const Intent& intent) {
  operations_->add(intent);
  return *this;
}

Batch& Batch::put(TupleView tuple) { return add(Intent::on_tuple(OperationCode::put, tuple)); }

Batch& Batch::put_if_absent(TupleView tuple) {
  return add(Intent::on_tuple(OperationCode::put_if_absent, tuple));
}

Batch& Batch::compare_and_put(Version expected, TupleView tuple) {
  return add(Intent::on_tuple(OperationCode::put_if_version, tuple, expected));
}

Batch& Batch::compare_and_put(TupleView expected, TupleView tuple) {
  return add(Intent::to_swap(expected, tuple));
}

Batch& Batch::update(KeyView key, const Update& update) {
  return add(Intent::to_update(key, update));
}

Batch& Batch::get(KeyView key, Duration timeout) {
  return add(Intent::waiting(OperationCode::get, key, timeout));
}

Batch& Batch::take(KeyView key, Duration timeout) {
  return add(Intent::waiting(OperationCode::take, key, timeout));
}

Batch& Batch::compare_and_take(KeyView key, Version expected) {
  return add(Intent::on_key(OperationCode::take_if_version, key, expected));
}

Batch& Batch::compare_and_take(TupleView expected) {
  return add(Intent::on_tuple(OperationCode::take_if_equal, expected));
}

Batch& Batch::lock(KeyView key, LockOptions options) { return add(Intent::to_lock(key, options)); }

Batch& Batch::complete(Lock lock) {
  end_lock(*operations_, OperationCode::complete, lock.held_.get(), lock);
  return *this;
}

Batch& Batch::release(Lock lock) {
  end_lock(*operations_, OperationCode::release, lock.held_.get(), lock);
  return *this;
}

std::size_t Batch::size() const { return operations_->size(); }
std::vector<Result> Batch::run() { return operations_->run(); }
void Batch::run(std::function<void(std::vector<Result>)> done) {
  operations_->start(std::move(done));
}

}  // namespace tuplegrid
