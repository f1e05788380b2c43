#include "net/shard/key_executor.h"

#include <array>
#include <cmath>

#include "engine/value/conformance.h"

namespace tuplegrid::net {

using engine::Effect;
using engine::EffectKind;
using engine::Row;
using enum OperationCode;

namespace {

bool adds_to_bag(const engine::Schema& schema, const Operation& operation) {
  return schema.is_bag() && operation.code <= put_if_absent;
}

std::string_view update_modes(const Operation& operation) {
  const ValueView modes = operation.other.value(0, Type::blob);
  return modes.is_null() ? "" : modes.bytes();
}

void check_update(const engine::Schema& schema, const Operation& operation) {
  const std::size_t columns = update_modes(operation).size();
  if (columns > schema.columns().size()) throw Error(ErrorCode::protocol, "an update is too long");
  for (std::size_t column = 0; column < columns; ++column) {
    check_raw(schema, column, operation.other, column + 1);
  }
}

ValueView sum(const engine::Schema& schema, std::size_t column, ValueView value, ValueView addend) {
  if (addend.type() == Type::integer) {
    std::int64_t total = 0;
    if (!__builtin_add_overflow(value.number(), addend.number(), &total)) return total;
    refuse_field(schema, column, "would overflow");
  }
  if (addend.type() != Type::real) refuse_field(schema, column, "needs a number to be added to it");
  const double total = value.real() + addend.real();
  if (std::isnan(total)) refuse_field(schema, column, "would be NaN");
  return total;
}

}  // namespace

void check_operation(const ServedSpace& space, const Operation& operation) {
  const engine::Schema& schema = space.schema();
  const OperationCode code = operation.code;
  const bool is_update = code == update || code == upsert;
  if (code > abandon || ((is_update || code == put_if_equal) && !operation.other)) {
    throw Error(ErrorCode::protocol, "an operation is malformed");
  }
  (Operation::has_whole_row(code) ? engine::check_row : engine::check_key)(schema, operation.row);
  if (operation.other)
    is_update ? check_update(schema, operation) : check_row(schema, operation.other);

  const auto value_in = [&](std::size_t column) { return schema.value(operation.row, column); };
  const auto key_part = [&](std::size_t part) {
    const engine::Column column = schema.key()[part];
    return operation.row.value(Operation::has_whole_row(code) ? column : part, schema.type(column));
  };
  engine::PartitionId partition = operation.partition;
  if (!adds_to_bag(schema, operation)) {
    partition = partition_of_key(schema, key_part);
  } else if (!schema.distribution().empty()) {
    partition = distribute(schema, value_in);
  }
  if (partition != operation.partition || !space.store().leads(partition)) {
    throw Error(ErrorCode::protocol, "an operation was sent to the wrong partition");
  }
}

struct KeyExecutor::Attempt {
  const KeyedOperation& operation;
  engine::Origin origin;
  engine::Buffer& out;
  Outcome outcome;
  const engine::Stored* stored = nullptr;
  const engine::LockState* lock = nullptr;

  Version write(ServedSpace& space, std::span<const Effect> effects) const {
    return space.write(operation.partition, origin, effects);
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

KeyExecutor::Progress KeyExecutor::decide(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  if (operation.code != get && operation.code < complete) space_.require_writable();
  if (adds_to_bag(space_.schema(), operation)) return add_to_bag(attempt), Progress::done;
  attempt.stored = space_.table().find(operation.key);
  if (operation.code == get) return read(attempt);
  attempt.lock = space_.data().lock_on(operation.key, attempt.stored);
  if (operation.code >= complete) return end_lock(attempt), Progress::done;
  if (attempt.lock != nullptr) return Progress::awaits_unlock;
  if (operation.code >= OperationCode::lock) return lock(attempt);
  if (operation.code == take && attempt.stored == nullptr) return read(attempt);
  operation.code >= OperationCode::update ? update(attempt) : write(attempt);
  return Progress::done;
}

KeyExecutor::Progress KeyExecutor::read(Attempt& attempt) {
  if (attempt.stored != nullptr) {
    attempt.outcome.entry = engine::EntryRecord::of(*attempt.stored, space_.table());
  } else if (attempt.operation.operand != 0) {
    return Progress::awaits_entry;
  }
  return attempt.finish();
}

KeyExecutor::Progress KeyExecutor::lock(Attempt& attempt) {
  if (attempt.stored == nullptr && attempt.operation.code == lock_entry) return read(attempt);
  Effect locking = space_.effect(EffectKind::lock, attempt.operation.key);
  if (attempt.stored != nullptr) {
    locking.extras = space_.table().extras(*attempt.stored);
    attempt.outcome.entry = engine::EntryRecord::of(*attempt.stored, space_.table());
  } else {
    attempt.outcome.key = attempt.operation.row;
  }
  attempt.outcome.version = attempt.write(space_, {&locking, 1});
  return attempt.finish();
}

bool KeyExecutor::equals(const engine::Stored* stored, Row row) const {
  const engine::Schema& schema = space_.schema();
  for (std::size_t column = 0; stored != nullptr && column < schema.columns().size(); ++column) {
    if (schema.value(stored->row(), column) != schema.value(row, column)) return false;
  }
  return stored != nullptr;
}

Effect KeyExecutor::put_effect(const Attempt& attempt, Row row) const {
  const engine::Schema& schema = space_.schema();
  Effect effect = space_.effect(EffectKind::put, attempt.operation.key);
  effect.row = row;
  if (attempt.stored == nullptr) {
    effect.order = space_.store().next_stamp(space_.scheduler().now(), attempt.operation.partition);
    return effect;
  }
  effect.order = attempt.stored->order;
  if (!schema.is_bag()) return effect;
  for (const engine::Column column : schema.distribution()) {
    if (schema.value(row, column) == schema.value(attempt.stored->row(), column)) continue;
    refuse_field(schema, column, "distributes the bag, and can't be changed");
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
  const Effect effect =
      puts ? put_effect(attempt, operation.row) : space_.effect(EffectKind::take, operation.key);
  // The outcome goes first, since a take ends the row that it tells of.
  attempt.outcome.version = space_.next_version(operation.partition);
  if (!puts) attempt.outcome.entry = engine::EntryRecord::of(*stored, space_.table());
  attempt.finish();
  attempt.write(space_, {&effect, 1});
}

void KeyExecutor::add_to_bag(Attempt& attempt) {
  const Row given = attempt.operation.row;
  const engine::PartitionId partition = attempt.operation.partition;
  const std::int64_t id = engine::bag_id(space_.next_version(partition), partition);
  absl::InlinedVector<std::string_view, 16> columns(std::max<std::size_t>(given.columns(), 1));
  columns[0] = {reinterpret_cast<const char*>(&id), engine::number_width(id)};
  for (std::size_t column = 1; column < columns.size(); ++column)
    columns[column] = given.raw(column);
  scratch_.clear();
  Effect effect = put_effect(attempt, append_raw_row(scratch_, columns));
  effect.key = engine::KeyRef::within(effect.row, space_.schema());
  attempt.outcome.version = attempt.write(space_, {&effect, 1});
  attempt.finish();
}

void KeyExecutor::update(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  const engine::Schema& schema = space_.schema();
  const engine::Stored* const stored = attempt.stored;
  if (stored == nullptr && (operation.code != upsert || schema.is_bag())) {
    return attempt.outcome.append_to(attempt.out);
  }
  const std::string_view modes = update_modes(operation);
  engine::Values values(schema.columns().size());
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (stored != nullptr) values[column] = schema.value(stored->row(), column);
    const auto mode = column < modes.size() ? UpdateMode{modes[column]} : UpdateMode::keep;
    if (mode == UpdateMode::keep) continue;
    const ValueView given = operation.other.value(column + 1, schema.type(column));
    values[column] = mode == UpdateMode::add ? sum(schema, column, values[column], given) : given;
  }
  for (std::size_t part = 0; part < schema.key().size(); ++part) {
    const engine::Column column = schema.key()[part];
    const ValueView value = operation.key.value(part, schema.type(column));
    const bool touched = column < modes.size() && UpdateMode{modes[column]} != UpdateMode::keep;
    if (touched && values[column] != value) {
      refuse_field(schema, column, "is in the key, and can't be changed");
    }
    values[column] = value;
  }
  require_fields(schema, values);
  scratch_.clear();
  Effect effect = put_effect(attempt, append_row(scratch_, values));
  if (stored != nullptr) effect.extras = space_.table().extras(*stored);
  const Version version = attempt.outcome.version = attempt.write(space_, {&effect, 1});
  attempt.outcome.entry = {version, effect.extras.deliveries, effect.row};
  attempt.finish();
}

void KeyExecutor::end_lock(Attempt& attempt) {
  const KeyedOperation& operation = attempt.operation;
  const engine::LockState* const lock = attempt.lock;
  if (lock == nullptr || lock->token != operation.operand ||
      lock->holder != attempt.origin.session) {
    throw Error(ErrorCode::lock_lost, "the lock is held no more");
  }
  std::array<Effect, 2> effects{Effect(), space_.effect(EffectKind::unlock, operation.key)};
  engine::Extras& extras = effects[1].extras;
  if (attempt.stored != nullptr) extras = space_.table().extras(*attempt.stored);
  if (operation.code == release && lock->is_delivery) --extras.deliveries;

  std::span<const Effect> change = effects;
  if (space_.write_failure() != nullptr && (operation.code == complete || operation.other)) {
    // The entry goes back to the queue, since its holder takes the lock to have ended.
    attempt.write(space_, change.last(1));
    space_.require_writable();
  }
  if (operation.code == complete && attempt.stored != nullptr) {
    effects[0] = space_.effect(EffectKind::take, operation.key);
  } else if (operation.code == release && operation.other) {
    const engine::Schema& schema = space_.schema();
    if (!operation.key.is_key_of(operation.other, schema.key())) {
      throw Error(ErrorCode::invalid_tuple, "the new value must have the key that is locked");
    }
    if (schema.is_bag() && attempt.stored == nullptr) {
      throw Error(ErrorCode::invalid_tuple, "the bag has no entry with this _id");
    }
    effects[0] = put_effect(attempt, operation.other);
    effects[0].extras = extras;
  } else {
    change = change.last(1);
  }
  attempt.outcome.version = attempt.write(space_, change);
  attempt.finish();
}

}  // namespace tuplegrid::net
