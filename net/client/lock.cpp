#include "tuplegrid/lock.h"

#include "net/client/held_lock.h"
#include "net/client/operations.h"

namespace tuplegrid {

using net::HeldLock;
using net::Intent;
using net::OperationCode;

Lock HeldLock::grant(const std::shared_ptr<SpaceClient>& space, const Outcome& outcome) {
  auto held = std::make_shared<HeldLock>(space, outcome.version);
  const SchemaPointer& schema = space->schema();
  if (outcome.entry.row) {
    outcome.entry.to_entry(schema, held->entry);
  } else if (outcome.key) {
    held->own_key = key_values(engine::KeyRef::alone(outcome.key), *schema);
  }
  return Lock(std::move(held));
}

std::shared_ptr<HeldLock> HeldLock::take_from(Lock& lock) {
  if (lock.held_) lock.held_->ended = lock.held_->has_ended();
  return std::move(lock.held_);
}

Version HeldLock::use(Intent intent) {
  if (has_ended()) throw Error(ErrorCode::lock_lost, "the lock has ended");
  Key room;
  const KeyView view = key(room);
  intent.key = &view;
  intent.operand = token;
  try {
    const Version version = run_one(space, intent).version;
    ended = intent.code != OperationCode::extend;
    return version;
  } catch (const Error& error) {
    // After any other failure the lock may still stand, for another try or for `abandon`.
    ended = as_lock_error(error).code() == ErrorCode::lock_lost;
    throw as_lock_error(error);
  }
}

void HeldLock::abandon() noexcept {
  try {
    if (!has_ended()) use({OperationCode::abandon});
  } catch (const std::exception&) {
    // Whatever keeps the shard from hearing of it has ended the lock, or will.
    ended = true;
  }
}

namespace {

HeldLock& held_in(const std::shared_ptr<HeldLock>& held) {
  if (!held) throw Error(ErrorCode::lock_lost, "the lock was moved to another handle");
  return *held;
}

}  // namespace

Lock::Lock(std::shared_ptr<HeldLock> held) : held_(std::move(held)) {}
Lock::Lock(Lock&& other) noexcept = default;

Lock& Lock::operator=(Lock&& other) noexcept {
  const Lock former(std::exchange(held_, std::move(other.held_)));
  return *this;
}

Lock::~Lock() {
  if (held_) held_->abandon();
}

const std::optional<Entry>& Lock::entry() const { return held_in(held_).entry; }

const Tuple& Lock::tuple() const {
  const std::optional<Entry>& locked = entry();
  if (!locked) throw Error(ErrorCode::invalid_argument, "the locked key has no entry");
  return locked->tuple();
}

std::uint64_t Lock::token() const { return held_in(held_).token; }
void Lock::complete() { held_in(held_).use({OperationCode::complete}); }
void Lock::release(Duration delay) { held_in(held_).use(Intent::to_release(nullptr, delay)); }
Version Lock::release(TupleView tuple, Duration delay) {
  return held_in(held_).use(Intent::to_release(&tuple, delay));
}
void Lock::fail(std::string_view reason) {
  held_in(held_).use({.code = OperationCode::fail, .reason = reason});
}
void Lock::extend(Duration lease) {
  held_in(held_).use({.code = OperationCode::extend, .life = lease});
}

}  // namespace tuplegrid
