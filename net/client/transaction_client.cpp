#include "net/client/transaction_client.h"

#include <fmt/format.h>

#include "net/client/operations.h"
#include "net/protocol/update.h"

namespace tuplegrid::net {
namespace {

engine::Row row_of(const std::optional<Entry>& entry) {
  return entry ? engine::StoredTuple::row(entry->tuple()) : engine::Row();
}

Key parts_of(const std::string& key, const engine::Schema& schema) {
  return key_values(engine::KeyRef::alone(engine::Row(key.data())), schema);
}

}  // namespace

TransactionClient::~TransactionClient() {
  for (const Touch& touch : touches_) {
    if (touch.took_lock) touch.lock->abandon();
  }
}

void TransactionClient::require_ours(const SpaceClient& space) const {
  const bool same_grid = touches_.empty() || touches_[0].space->grid() == space.grid();
  if (&space.client() == client_.get() && same_grid) return;
  throw Error(
      ErrorCode::invalid_argument,
      fmt::format("this handle of {} is not from the transaction's Grid", space.schema()->name()));
}

TransactionClient::Touch& TransactionClient::touch(const SpacePointer& space,
                                                   engine::PartitionId partition,
                                                   const engine::KeyRef& key) {
  const auto [found, is_new] =
      by_key_.try_emplace({space->schema()->id(), key.bytes()}, touches_.size());
  if (is_new) touches_.push_back({space, partition, found->first.second});
  return touches_[found->second];
}

void TransactionClient::lock(Touch& touch) {
  const engine::Schema& schema = *touch.space->schema();
  const Key key = parts_of(touch.key, schema);
  std::optional<Lock> lock =
      run_one(touch.space, Intent::to_lock(key, {.timeout = client_->options().lock_wait})).lock;
  if (!lock) {
    throw Error(
        ErrorCode::locked,
        fmt::format("the key {} of {} is locked, perhaps by a transaction that waits for this one",
                    describe(engine::KeyRef::alone(engine::Row(touch.key.data())), schema),
                    schema.name()));
  }
  touch.lock = HeldLock::take_from(*lock);
  touch.entry = touch.lock->entry;
  touch.seen = touch.entry ? touch.entry->version() : 0;
  touch.took_lock = touch.known = true;
}

void TransactionClient::read(Touch& touch) {
  const Key key = parts_of(touch.key, *touch.space->schema());
  touch.entry = run_one(touch.space, Intent::waiting(OperationCode::get, key, no_wait)).entry;
  touch.seen = touch.entry ? touch.entry->version() : 0;
  touch.known = true;
}

void TransactionClient::write(Touch& touch, engine::Row row) {
  touch.entry.emplace(Tuple(touch.space->schema(), row.bytes()), 0);
  touch.known = touch.written = true;
}

std::optional<Entry> TransactionClient::run(const SpacePointer& space, const Intent& intent) {
  require_ours(*space);
  scratch_.clear();
  Draft(*space, intent).append_to(scratch_);
  engine::Reader reader(scratch_.view());
  const Operation operation = Operation::read(reader);
  const engine::Schema& schema = *space->schema();
  Touch& item = operation.adds_to(schema)
                    ? touches_.emplace_back(Touch{space, operation.partition})
                    : touch(space, operation.partition, operation.key_in(schema));
  if (pessimistic_ && !item.lock && !item.key.empty()) lock(item);
  if (operation.code == OperationCode::put) {
    write(item, operation.row);
    item.terms = operation.terms();
    item.terms.extras = Terms::Extras::renewed;
    return std::nullopt;
  }
  if (!item.known) read(item);
  if (operation.code == OperationCode::take && item.entry) {
    item.written = item.was_removed = true;
    return std::exchange(item.entry, std::nullopt);
  }
  if (operation.code == OperationCode::upsert ||
      (operation.code == OperationCode::update && item.entry)) {
    engine::Buffer updated;
    const engine::Row row =
        append_updated(updated, *space->schema(), operation, row_of(item.entry));
    if (!item.entry) item.terms = {.extras = Terms::Extras::renewed};
    if (item.terms.extras == Terms::Extras::as_usual) item.terms.extras = Terms::Extras::kept;
    write(item, row);
  }
  return item.entry;
}

void TransactionClient::end_lock(const std::shared_ptr<HeldLock>& lock, OperationCode code,
                                 Duration delay) {
  if (!lock || lock->ended) throw Error(ErrorCode::lock_lost, "the lock has ended");
  require_ours(*lock->space);
  scratch_.clear();
  Key room;
  const KeyView key = lock->key(room);
  Draft(*lock->space, Intent::on_key(code, key, lock->token)).append_to(scratch_);
  engine::Reader reader(scratch_.view());
  const Operation operation = Operation::read(reader);
  Touch& item = touch(lock->space, operation.partition, engine::KeyRef::alone(operation.row));
  item.lock = lock;
  if (!std::exchange(item.known, true)) item.entry = lock->entry;
  item.release_delay = std::max(delay, no_wait);
  if (code != OperationCode::complete) return;
  item.entry.reset();
  item.written = item.was_removed = true;
}

void TransactionClient::append_step(engine::Buffer& out, const Touch& touch) {
  const engine::Schema& schema = *touch.space->schema();
  const engine::Row row = touch.written ? row_of(touch.entry) : engine::Row();
  Operation operation{OperationCode::get, touch.partition, 0, engine::Row(touch.key.data())};
  Terms terms = touch.terms;
  if (touch.was_removed && row) terms.extras = Terms::Extras::reborn;
  terms.delay = std::max(terms.delay, touch.release_delay);
  if (terms != Terms()) operation.terms_at = reinterpret_cast<const char*>(&terms);
  if (touch.lock) {
    operation.code = touch.written && !row ? OperationCode::complete : OperationCode::release;
    operation.operand = touch.lock->token;
    operation.other = row;
  } else if (row) {
    // A plain put into a bag would make a new entry.
    const bool replaces_in_bag = schema.is_bag() && !touch.key.empty();
    operation.code = replaces_in_bag ? OperationCode::put_if_version : OperationCode::put;
    operation.operand = replaces_in_bag ? touch.seen : 0;
    operation.row = row;
  } else if (touch.written) {
    operation.code = OperationCode::take;
  }
  Step{schema.id(), touch.seen, operation}.append_to(out);
}

void TransactionClient::commit() {
  if (touches_.empty()) return;
  // In a cluster the decision is stored with the first step, and must last as long as any write.
  const auto durable = std::ranges::find_if(touches_, [](const Touch& touch) {
    return !touch.space->schema()->definition().options.is_volatile;
  });
  if (durable != touches_.end()) std::rotate(touches_.begin(), durable, std::next(durable));
  scratch_.clear();
  for (const Touch& touch : touches_) append_step(scratch_, touch);
  const std::size_t limit =
      2 * std::max(client_->link().max_tuple_bytes(), default_max_tuple_bytes);
  if (scratch_.size() > limit) {
    throw Error(ErrorCode::too_large, fmt::format("a transaction is past {} MiB", limit >> 20));
  }
  Request request = touches_[0].space->request(Verb::commit);
  request.body = scratch_.view();
  try {
    client_->call(request.route->shards[touches_[0].partition], request);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::no_such_space) {
      throw Error(error.code(), fmt::format("a space of the transaction {}", error.what()));
    }
    const auto has_lock = [](const Touch& touch) { return touch.lock != nullptr; };
    throw std::ranges::any_of(touches_, has_lock) ? as_lock_error(error) : error;
  }
  for (const Touch& touch : touches_) {
    if (touch.lock) touch.lock->ended = true;
  }
}

}  // namespace tuplegrid::net
