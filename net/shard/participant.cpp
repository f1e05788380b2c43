#include "net/shard/participant.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>

namespace tuplegrid::net {

engine::Row Participant::Intent::new_row() const {
  if (operation.has_whole_row()) return operation.row;
  return operation.code == OperationCode::release ? operation.other : engine::Row();
}

bool Participant::Intent::removes() const {
  return stored != nullptr &&
         (operation.code == OperationCode::take || operation.code == OperationCode::complete);
}

void Participant::add(SpaceDesk& desk, const Step& step) {
  intents_.push_back({desk.space(),
                      desk.key_requests(),
                      desk.locks(),
                      {step.operation, desk.space().schema()},
                      step.seen});
}

void Participant::prepare() {
  absl::flat_hash_set<std::pair<engine::SpaceId, std::string>> keys;
  for (Intent& intent : intents_) {
    const engine::Schema& schema = intent.space.schema();
    if (intent.has_key() && !keys.emplace(schema.id(), intent.operation.key.bytes()).second) {
      throw Error(ErrorCode::protocol, "a transaction has two steps for one key");
    }
    intent.stored =
        intent.requests.executor().rehearse(intent.operation, intent.seen, origin_.session);
  }
}

void Participant::add_growths(std::vector<Growth>& growths) const {
  std::map<engine::SpaceId, Growth> by_space;
  for (const Intent& intent : intents_) {
    Growth& growth = by_space[intent.space.schema().id()];
    growth.space = &intent.space;
    growth.touched.push_back(intent.stored);
    const engine::Row row = intent.new_row();
    if (row) ++growth.entries, growth.bytes += std::ssize(row.bytes());
    if (intent.stored != nullptr && (row || intent.removes())) {
      --growth.entries, growth.bytes -= std::ssize(intent.stored->row().bytes());
    }
  }
  for (auto& [id, growth] : by_space) growths.push_back(std::move(growth));
}

void Participant::make_room(std::vector<Growth> growths) {
  // What one space frees pays for another, so that a full member can still turn jobs into results.
  std::int64_t freed = 0;
  for (const Growth& growth : growths) freed -= std::min<std::int64_t>(growth.bytes, 0);
  // Those that can only refuse go before those that evict.
  std::ranges::stable_partition(growths, [](const Growth& growth) {
    return growth.space->options().evict == Eviction::none;
  });
  for (const Growth& growth : growths) {
    const std::int64_t bytes = std::max<std::int64_t>(growth.bytes, 0);
    const std::int64_t paid = std::min(bytes, freed);
    freed -= paid;
    growth.space->make_room(std::max<std::int64_t>(growth.entries, 0), bytes - paid,
                            growth.touched);
  }
}

Participant::Room Participant::check_room() const {
  std::vector<Growth> growths;
  add_growths(growths);
  Room room;
  for (const Growth& growth : growths) {
    const std::int64_t bytes = std::max<std::int64_t>(growth.bytes, 0);
    room.freed_bytes += bytes - growth.bytes;
    if (growth.space->check_room(std::max<std::int64_t>(growth.entries, 0), bytes, growth.touched))
      continue;
    room.lacking_bytes += bytes;
    room.shortage = growth.space->member_is_full().what();
  }
  return room;
}

bool Participant::awaits_a_reader() const {
  return std::ranges::any_of(intents_, [](const Intent& intent) {
    const engine::KeyRef& key = intent.operation.key;
    return intent.operation.code >= OperationCode::complete && intent.space.is_pinned(key) &&
           !intent.space.is_pinned(key, false);
  });
}

bool Participant::sees_uncommitted() const {
  return std::ranges::any_of(intents_,
                             [](const Intent& intent) { return intent.space.has_uncommitted(); });
}

void Participant::add_reach(Reach& reach) const {
  for (const Intent& intent : intents_) {
    const bool is_volatile = intent.space.options().is_volatile;
    reach.removes_durable |= !is_volatile && intent.removes();
    reach.puts_volatile |= is_volatile && intent.new_row();
    reach.writes_durable |= !is_volatile && intent.operation.code != OperationCode::get;
  }
  reach.sees_uncommitted |= sees_uncommitted();
}

void Participant::Reach::check() const {
  if (!removes_durable || !puts_volatile) return;
  throw Error(ErrorCode::invalid_argument,
              "a transaction can't remove from a durable space and write to a volatile one, since "
              "a restart would keep the removal and lose the write");
}

void Participant::pin() {
  for (Intent& intent : intents_) {
    const engine::KeyRef& key = intent.operation.key;
    const engine::Stored* const stored =
        intent.has_key() ? intent.space.table().find(key) : nullptr;
    intent.stored = stored;
    intent.has_reserved = stored == nullptr && intent.new_row();
    if (intent.has_reserved) intent.space.reserve(1);
    if (!intent.has_key()) continue;
    intent.space.pin(key, intent.operation.code != OperationCode::get);
    if (intent.space.data().lock_on(key, stored) == nullptr)
      intent.locks.grant({key, intent.operation.partition, stored, {holder, 0}}, false, no_wait);
  }
}

void Participant::unpin() {
  for (const Intent& intent : intents_) {
    if (intent.has_reserved) intent.space.reserve(-1);
    if (intent.has_key()) intent.space.unpin(intent.operation.key);
  }
}

void Participant::unlock() {
  for (Intent& intent : intents_) {
    if (!intent.has_key()) continue;
    KeyedOperation& operation = intent.operation;
    const engine::Stored* const stored = intent.stored = intent.space.table().find(operation.key);
    if (intent.space.is_pinned(operation.key)) continue;
    const engine::LockState* const lock = intent.space.data().lock_on(operation.key, stored);
    if (lock == nullptr || lock->holder != holder) {
      intent.locks.watch_lease(operation.key);
      continue;
    }
    intent.locks.unlock(
        {operation.key, operation.partition, stored, {holder, 0}}, nullptr,
        stored != nullptr ? intent.space.table().extras(*stored) : engine::Extras());
    if (operation.code < OperationCode::complete) continue;
    const bool completes = operation.code == OperationCode::complete;
    operation.operand = 0;
    operation.code = completes ? OperationCode::take : OperationCode::get;
    if (completes || !operation.other || (stored == nullptr && intent.space.schema().is_bag()))
      continue;
    operation.code = stored != nullptr ? OperationCode::put_if_version : OperationCode::put;
    operation.operand = stored != nullptr ? stored->version : 0;
    operation.row = std::exchange(operation.other, {});
  }
}

bool Participant::leaves_orphans(const Sessions& sessions) const {
  return !sessions.has(origin_.session) || std::ranges::any_of(intents_, [&](const Intent& intent) {
    if (!intent.has_key()) return false;
    const engine::Stored* const stored = intent.space.table().find(intent.operation.key);
    const engine::SessionId owner =
        stored != nullptr ? intent.space.table().extras(*stored).owner : 0;
    if (owner != 0 && !sessions.has(owner)) return true;
    const engine::SpaceStore::Locks& locks = intent.space.data().locks();
    const auto lock = locks.find(intent.operation.key);
    return lock != locks.end() && lock->second.holder != holder &&
           !sessions.has(lock->second.holder);
  });
}

void Participant::move_spent() const {
  for (const Intent& intent : intents_) intent.locks.move_spent(unrecorded_reason);
}

void Participant::commit() {
  for (const Intent& intent : intents_) {
    if (intent.operation.code != OperationCode::get)
      intent.requests.executor().perform(intent.operation, origin_);
  }
}

void Participant::wake() {
  for (const Intent& intent : intents_) intent.requests.wake(intent.operation.key);
}

}  // namespace tuplegrid::net
