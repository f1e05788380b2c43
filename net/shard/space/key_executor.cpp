#include "net/shard/space/key_executor.h"

#include <fmt/format.h>

#include "engine/value/conformance.h"
#include "net/protocol/update.h"

namespace tuplegrid::net {

using engine::Effect;
using engine::EffectKind;
using engine::Extras;
using engine::Row;
using enum OperationCode;

namespace {

void require_held(const engine::LockState* lock, const Operation& operation,
                  engine::SessionId session) {
  if (lock == nullptr || lock->token != operation.operand || lock->holder != session) {
    throw Error(ErrorCode::lock_lost, "the lock is held no more");
  }
}

// The row as it will be stored, with the `_id` that the grid gives.
Row with_id(engine::Buffer& out, Row given, std::int64_t id) {
  out.clear();
  return append_with_first(out, given,
                           {reinterpret_cast<const char*>(&id), engine::number_width(id)});
}

}  // namespace

struct KeyExecutor::Attempt {
  const KeyedOperation& operation;
  engine::Origin origin;
  engine::Buffer& out;
  Outcome outcome;
  /// A transaction's step. It has room, and an entry that was alive at its rehearsal still is.
  bool is_rehearsed = false;
  const engine::Stored* stored = nullptr;
  const engine::LockState* lock = nullptr;

  LockKeeper::Target target() const { return {operation.key, operation.partition, stored, origin}; }
  Version write(ServedSpace& space, const Effect& effect) const {
    return space.write(operation.partition, origin, {&effect, 1});
  }
  Progress finish() const { return outcome.append_to(out), Progress::done; }
};

KeyExecutor::Progress KeyExecutor::execute(const KeyedOperation& operation, engine::Origin origin,
                                           std::uint16_t index, engine::Buffer& out) {
  Attempt attempt{operation, origin, out, {index}};
  try {
    return decide(attempt);
  } catch (const Error& error) {
    Outcome{.index = index, .error = error.code(), .message = error.what()}.append_to(out);
    return Progress::done;
  }
}

const engine::Stored* KeyExecutor::rehearse(const KeyedOperation& operation, Version seen,
                                            engine::SessionId session) {
  const OperationCode code = operation.code;
  if (code != get && code != put && code != put_if_version && code != take && code != complete &&
      code != release) {
    throw Error(ErrorCode::protocol, "a transaction has a step of an unknown kind");
  }
  if (code != get) space_.require_writable();
  if (operation.adds_to(space_.schema()))
    return space_.require_fit(with_id(scratch_, operation.row, INT64_MAX)), nullptr;

  const engine::Stored* const stored = space_.find(operation.key);
  const engine::LockState* const lock = space_.data().lock_on(operation.key, stored);
  if (code >= complete) require_held(lock, operation, session);
  const bool changed = seen != Step::unread && seen != (stored != nullptr ? stored->version : 0);
  if (changed || space_.is_pinned(operation.key, code != get) ||
      (lock != nullptr && code != get && code < complete)) {
    throw Error(ErrorCode::conflict,
                fmt::format("the key {} of {} {}", describe(operation.key, space_.schema()),
                            space_.schema().name(),
                            changed ? "was written after the transaction read it" : "is locked"));
  }
  if (operation.has_whole_row()) check_replacement(operation, stored, operation.row);
  if (code == release && operation.other) check_replacement(operation, stored, operation.other);
  return stored;
}

void KeyExecutor::perform(const KeyedOperation& operation, engine::Origin origin) {
  engine::Buffer unwanted;
  Attempt attempt{operation, origin, unwanted, {}, true};
  decide(attempt);
}

KeyExecutor::Progress KeyExecutor::decide(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  if (operation.code != get && operation.code < extend) space_.require_writable();
  if (operation.adds_to(space_.schema())) return add_to_bag(attempt), Progress::done;
  if (space_.is_pinned(operation.key, operation.code != get)) return Progress::awaits_commit;
  attempt.stored =
      attempt.is_rehearsed ? space_.table().find(operation.key) : space_.find(operation.key);
  if (operation.code == get) return read(attempt);
  attempt.lock = space_.data().lock_on(operation.key, attempt.stored);
  if (operation.code >= extend) return use_lock(attempt), Progress::done;
  if (attempt.lock != nullptr) return Progress::awaits_unlock;
  if (operation.code >= OperationCode::lock) return lock(attempt);
  if (operation.code == take && attempt.stored == nullptr) return read(attempt);
  operation.code >= OperationCode::update ? update(attempt) : write(attempt);
  return Progress::done;
}

KeyExecutor::Progress KeyExecutor::read(Attempt& attempt) {
  if (attempt.stored != nullptr) {
    attempt.outcome.entry = engine::EntryRecord::of(*attempt.stored, space_.table());
    space_.data().touch(*attempt.stored);
  } else if (attempt.operation.operand != 0) {
    return Progress::awaits_entry;
  }
  return attempt.finish();
}

KeyExecutor::Progress KeyExecutor::lock(Attempt& attempt) {
  if (attempt.stored != nullptr) {
    attempt.outcome.entry = engine::EntryRecord::of(*attempt.stored, space_.table());
  } else if (attempt.operation.code == lock_entry) {
    return read(attempt);
  } else {
    attempt.outcome.key = attempt.operation.row;
  }
  attempt.outcome.version = locks_.grant(attempt.target(), false, attempt.operation.terms().life);
  return attempt.finish();
}

bool KeyExecutor::equals(const engine::Stored* stored, Row row) const {
  const engine::Schema& schema = space_.schema();
  for (std::size_t column = 0; stored != nullptr && column < schema.columns().size(); ++column) {
    if (schema.value(stored->row(), column) != schema.value(row, column)) return false;
  }
  return stored != nullptr;
}

void KeyExecutor::check_replacement(const KeyedOperation& operation, const engine::Stored* stored,
                                    Row row) const {
  space_.require_fit(row);
  const engine::Schema& schema = space_.schema();
  if (operation.code == release && !operation.key.is_key_of(row, schema.key())) {
    throw Error(ErrorCode::invalid_tuple, "the new value must have the key that is locked");
  }
  if (stored == nullptr) {
    if (!schema.is_bag() || operation.adds_to(schema)) return;
    throw Error(ErrorCode::invalid_tuple, "the bag has no entry with this _id");
  }
  for (const engine::Column column : schema.fixed_columns()) {
    if (schema.value(row, column) == schema.value(stored->row(), column)) continue;
    refuse_field(schema, column, "is named by distribute-by or serial-by, and can't be changed");
  }
}

Extras KeyExecutor::extras_for(const Terms& terms, engine::SessionId session) const {
  Extras extras{.owner = terms.ephemeral != 0 ? session : 0};
  const Duration life = terms.life > no_wait ? terms.life : space_.options().ttl.value_or(forever);
  if (life == forever && terms.delay == no_wait && terms.due == engine::Time()) return extras;
  const engine::Time now = space_.scheduler().now();
  const engine::Time start = std::max(engine::after(now, terms.delay), terms.due);
  if (start > now) extras.due = start;
  if (life != forever) extras.expires = engine::after(start, life);
  return extras;
}

// `kept` are the entry's extras if the kind of operation keeps them.
Effect KeyExecutor::put_effect(const Attempt& attempt, Row row, const Extras* kept) {
  const KeyedOperation& operation = attempt.operation;
  const engine::Stored* const stored = attempt.stored;
  check_replacement(operation, stored, row);
  if (!attempt.is_rehearsed) {
    const std::size_t freed = stored != nullptr ? std::min(stored->row().size(), row.size()) : 0;
    space_.make_room(stored != nullptr ? 0 : 1, row.size() - freed, stored);
  }
  Effect effect = space_.effect(EffectKind::put, operation.key);
  effect.row = row;
  const Terms terms = operation.terms();
  const bool keeps_age = stored != nullptr && terms.extras != Terms::Extras::reborn;
  effect.order =
      keeps_age ? stored->order
                : space_.store().next_stamp(space_.scheduler().recently(), operation.partition);
  const bool keeps = terms.extras == Terms::Extras::as_usual ? kept != nullptr
                                                             : terms.extras == Terms::Extras::kept;
  if (!keeps || stored == nullptr) {
    effect.extras = extras_for(terms, attempt.origin.session);
  } else {
    effect.extras = kept != nullptr ? *kept : space_.table().extras(*stored);
  }
  return effect;
}

void KeyExecutor::write(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  const engine::Stored* const stored = attempt.stored;
  bool applies = true;
  if (operation.code == put_if_absent) {
    applies = stored == nullptr;
  } else if (operation.code == put_if_version || operation.code == take_if_version) {
    applies = stored != nullptr && stored->version == operation.operand;
  } else if (operation.code == put_if_equal || operation.code == take_if_equal) {
    applies = equals(stored, operation.code == put_if_equal ? operation.other : operation.row);
  }
  if (!applies) return attempt.outcome.append_to(attempt.out);

  const bool puts = operation.code <= put_if_equal;
  const Effect effect = puts ? put_effect(attempt, operation.row, nullptr)
                             : space_.effect(EffectKind::take, operation.key);
  // The outcome goes first, since a take ends the row that it tells of.
  attempt.outcome.version = space_.next_version();
  if (!puts) attempt.outcome.entry = engine::EntryRecord::of(*stored, space_.table());
  attempt.finish();
  attempt.write(space_, effect);
}

void KeyExecutor::add_to_bag(Attempt& attempt) {
  const engine::PartitionId partition = attempt.operation.partition;
  // Making room may use up versions, so the `_id` is chosen afterwards.
  Effect effect = put_effect(attempt, attempt.operation.row, nullptr);
  effect.row = with_id(scratch_, effect.row, engine::bag_id(space_.next_version(), partition));
  space_.require_fit(effect.row);
  effect.key = engine::KeyRef::within(effect.row, space_.schema());
  attempt.outcome.version = attempt.write(space_, effect);
  attempt.finish();
}

void KeyExecutor::update(Attempt& attempt) {
  const engine::Stored* const stored = attempt.stored;
  if (stored == nullptr && attempt.operation.code != upsert)
    return attempt.outcome.append_to(attempt.out);
  scratch_.clear();
  const Row row = append_updated(scratch_, space_.schema(), attempt.operation,
                                 stored != nullptr ? stored->row() : Row());
  const Extras extras = stored != nullptr ? space_.table().extras(*stored) : Extras();
  const Effect effect = put_effect(attempt, row, &extras);
  const Version version = attempt.outcome.version = attempt.write(space_, effect);
  attempt.outcome.entry = {version, effect.extras.deliveries, row};
  attempt.finish();
}

void KeyExecutor::use_lock(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  require_held(attempt.lock, operation, attempt.origin.session);
  Extras extras = attempt.stored != nullptr ? space_.table().extras(*attempt.stored) : Extras();
  if (operation.code == release && attempt.lock->is_delivery) --extras.deliveries;
  const Duration delay =
      operation.code == fail ? locks_.back_off(extras.deliveries) : operation.terms().delay;
  if (delay > no_wait) extras.due = engine::after(space_.scheduler().now(), delay);

  Version& version = attempt.outcome.version;
  if (operation.code == extend) {
    locks_.set_lease(operation.key, operation.terms().life);
  } else if (operation.code == complete) {
    space_.require_writable();
    const Effect taking = space_.effect(EffectKind::take, operation.key);
    version = locks_.unlock(attempt.target(), attempt.stored != nullptr ? &taking : nullptr, {});
  } else if (operation.code == release && operation.other) {
    space_.require_writable();
    const Effect putting = put_effect(attempt, operation.other, &extras);
    version = locks_.unlock(attempt.target(), &putting, putting.extras);
  } else {
    std::string_view reason = "its lock was dropped without complete()";
    // A holder that gives up at the end of its lease may be here before the shard's own timer.
    const engine::Time until = attempt.lock->until;
    if (until != engine::Time() && until <= space_.scheduler().now()) reason = lease_reason;
    if (operation.code == fail) reason = operation.other.value(0, Type::text).bytes();
    version = locks_.hand_back(attempt.target(), extras, reason);
  }
  attempt.finish();
}

}  // namespace tuplegrid::net
