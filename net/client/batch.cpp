#include "tuplegrid/batch.h"

#include "net/client/operations.h"

namespace tuplegrid {

using net::Intent;
using net::OperationCode;

Batch::Batch(std::shared_ptr<net::SpaceClient> space)
    : operations_(std::make_unique<net::OperationBatch>(std::move(space))) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::add(const Intent& intent) {
  operations_->add(intent);
  return *this;
}

Batch& Batch::put(TupleView tuple, const PutOptions& options) {
  return add(Intent::to_put(OperationCode::put, tuple, options));
}

Batch& Batch::put_if_absent(TupleView tuple, const PutOptions& options) {
  return add(Intent::to_put(OperationCode::put_if_absent, tuple, options));
}

Batch& Batch::compare_and_put(Version expected, TupleView tuple, const PutOptions& options) {
  return add(Intent::to_put(OperationCode::put_if_version, tuple, options, expected));
}

Batch& Batch::compare_and_put(TupleView expected, TupleView tuple, const PutOptions& options) {
  return add(Intent::to_swap(expected, tuple, options));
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
  return add(Intent::to_take_if_equal(expected));
}

Batch& Batch::lock(KeyView key, LockOptions options) { return add(Intent::to_lock(key, options)); }

Batch& Batch::complete(Lock lock) {
  operations_->end_lock(std::move(lock), {OperationCode::complete});
  return *this;
}

Batch& Batch::release(Lock lock, Duration delay) {
  operations_->end_lock(std::move(lock), Intent::to_release(nullptr, delay));
  return *this;
}

Batch& Batch::fail(Lock lock, std::string_view reason) {
  operations_->end_lock(std::move(lock), {.code = OperationCode::fail, .reason = reason});
  return *this;
}

std::size_t Batch::size() const { return operations_->size(); }
std::vector<Result> Batch::run() { return operations_->run(); }
void Batch::run(std::function<void(std::vector<Result>)> done) {
  operations_->start(std::move(done));
}

}  // namespace tuplegrid
