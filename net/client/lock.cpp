#include "tuplegrid/lock.h"

#include "net/client/held_lock.h"
#include "net/client/operations.h"

namespace tuplegrid {
namespace {

using net::OperationCode;

net::HeldLock& held_in(const std::unique_ptr<net::HeldLock>& held) {
  if (!held) throw Error(ErrorCode::lock_lost, "the lock was moved to another handle");
  return *held;
}

Version end(net::HeldLock& held, OperationCode code, const TupleView* tuple = nullptr) {
  if (held.ended) throw Error(ErrorCode::lock_lost, "the lock has ended");
  const Key key = held.key();
  const KeyView key_view(key);
  try {
    const Version version = run_one(held.space, {code, &key_view, tuple, held.token}).version;
    held.ended = true;
    return version;
  } catch (const Error& error) {
    // After a refused value the lock still stands, and the caller may try another.
    held.ended = error.code() != ErrorCode::invalid_tuple && error.code() != ErrorCode::too_large;
    if (error.code() != ErrorCode::session_lost && error.code() != ErrorCode::closed) throw;
    throw Error(ErrorCode::lock_lost, "the lock ended with its session");
  }
}

}  // namespace

Lock net::make_lock(const std::shared_ptr<SpaceClient>& space, const Outcome& outcome) {
  auto held = std::make_unique<HeldLock>(HeldLock{space, {}, {}, outcome.version});
  const SchemaPointer& schema = space->schema();
  if (outcome.entry.row) {
    held->entry = outcome.entry.to_entry(schema);
  } else if (outcome.key) {
    for (const engine::Column column : schema->key()) {
      held->own_key.emplace_back(outcome.key.value(held->own_key.size(), schema->type(column)));
    }
  }
  return Lock(std::move(held));
}

Lock::Lock(std::unique_ptr<net::HeldLock> held) : held_(std::move(held)) {}
Lock::Lock(Lock&& other) noexcept = default;

Lock& Lock::operator=(Lock&& other) noexcept {
  const Lock former(std::exchange(held_, std::move(other.held_)));
  return *this;
}

Lock::~Lock() {
  try {
    if (held_ && !held_->ended) end(*held_, OperationCode::abandon);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Whatever keeps the shard from hearing of it has ended the lock, or will.
  }
}

const std::optional<Entry>& Lock::entry() const { return held_in(held_).entry; }

const Tuple& Lock::tuple() const {
  const std::optional<Entry>& locked = entry();
  if (!locked) throw Error(ErrorCode::invalid_argument, "the locked key has no entry");
  return locked->tuple();
}

std::uint64_t Lock::token() const { return held_in(held_).token; }
void Lock::complete() { end(held_in(held_), OperationCode::complete); }
void Lock::release() { end(held_in(held_), OperationCode::release); }
Version Lock::release(TupleView tuple) {
  return end(held_in(held_), OperationCode::release, &tuple);
}

}  // namespace tuplegrid
