#include "net/shard/space/lock_keeper.h"

#include <algorithm>
#include <array>

#include "engine/value/conformance.h"

namespace tuplegrid::net {

using engine::Effect;
using engine::EffectKind;

Version LockKeeper::grant(const Target& target, bool is_delivery, Duration lease) {
  Effect locking = space_.effect(EffectKind::lock, target.key);
  if (target.stored != nullptr) locking.extras = space_.table().extras(*target.stored);
  if (is_delivery) ++locking.extras.deliveries;
  const Version token = space_.write(target.partition, target.origin, {&locking, 1});
  lease > no_wait ? set_lease(target.key, lease) : space_.lock_changed(target.key);
  return token;
}

void LockKeeper::set_lease(const engine::KeyRef& key, Duration lease) {
  engine::LockState lock = space_.data().locks().find(key)->second;
  lock.until = engine::after(space_.scheduler().now(), lease);
  space_.data().set_lock(key, lock);
  space_.lock_changed(key);
  watch_lease(key);
}

void LockKeeper::watch_leases(const engine::PartitionSet& partitions) {
  for (const auto* lock : space_.data().locks_in(partitions)) watch_lease(lock->first);
}

void LockKeeper::watch_lease(const engine::KeyRef& key) {
  const auto lock = space_.data().locks().find(key);
  if (lock == space_.data().locks().end() || lock->second.until == engine::Time()) return;
  std::unique_ptr<Job>& timer = leases_[key.bytes()];
  timer = std::make_unique<Job>([this, bytes = key.bytes(), token = lock->second.token] {
    leases_.erase(bytes);
    revoke(bytes, token, lease_reason);
  });
  space_.scheduler().after(*timer,
                           std::max(lock->second.until - space_.scheduler().now(), no_wait));
}

Version LockKeeper::unlock(const Target& target, const Effect* first,
                           const engine::Extras& extras) {
  if (!leases_.empty()) leases_.erase(target.key.bytes());
  std::array<Effect, 2> effects{first != nullptr ? *first : Effect(),
                                space_.effect(EffectKind::unlock, target.key)};
  effects[1].extras = extras;
  // A life that ran out under the lock ends only now: listeners that began meanwhile have the
  // entry, and must be told of its expiry.
  if (extras.expires != engine::Time()) {
    effects[1].extras.expires = std::max(extras.expires, space_.scheduler().now());
  }
  return space_.write(target.partition, target.origin,
                      std::span(effects).last(first != nullptr ? 2 : 1));
}

Version LockKeeper::hand_back(const Target& target, const engine::Extras& extras,
                              std::string_view reason) {
  if (target.stored == nullptr) return unlock(target, nullptr, {});
  if (extras.deliveries >= space_.options().max_deliveries.value_or(UINT32_MAX)) {
    if (const auto moved = move_to_dead_letters(target, extras.deliveries, reason)) return *moved;
  }
  // Its life has ended under the lock, and it must not be seen again.
  const Effect expiry = space_.effect(EffectKind::expire, target.key);
  const bool expired =
      extras.expires != engine::Time() && extras.has_expired(space_.scheduler().now());
  return unlock(target, expired ? &expiry : nullptr, extras);
}

Duration LockKeeper::back_off(std::uint32_t deliveries) const {
  const SpaceOptions& options = space_.options();
  Duration wait = options.back_off;
  for (; deliveries > 1 && wait > no_wait && wait < options.max_back_off; --deliveries) {
    wait = wait > forever / 2 ? forever : 2 * wait;
  }
  return std::min(wait, options.max_back_off);
}

// A bag's entry may lie in any partition. The dead letter gets that of its entry, so the move is
// one change, and needs no commit protocol.
std::optional<Version> LockKeeper::move_to_dead_letters(const Target& target,
                                                        std::uint32_t deliveries,
                                                        std::string_view reason) {
  if (dead_letters_ == nullptr) return std::nullopt;
  const engine::Schema& from = space_.schema();
  const engine::Schema& to = dead_letters_->schema();
  const engine::Time now = space_.scheduler().now();
  engine::Buffer row;
  try {
    space_.require_writable();
    dead_letters_->require_writable();
    dead_letters_->make_room(1, 0);
    std::vector<FieldView> fields{
        {dead_letter_reason, reason},
        {dead_letter_deliveries, deliveries},
        {dead_letter_failed_at, std::chrono::sys_time<engine::Time>(now)}};
    for (std::size_t column = from.first_field(); column < from.columns().size(); ++column) {
      fields.push_back({from.columns()[column].name, from.value(target.stored->row(), column)});
    }
    engine::Values values;
    conform_fields(to, fields, values);
    values[0] = engine::bag_id(space_.next_version(), target.partition);
    require_fields(to, values);
    append_row(row, values);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::full) retry_later();
    return std::nullopt;
  }
  const engine::Row letter(row.data());
  std::array effects{dead_letters_->effect(EffectKind::put, engine::KeyRef::within(letter, to)),
                     space_.effect(EffectKind::take, target.key),
                     space_.effect(EffectKind::unlock, target.key)};
  effects[0].row = letter;
  effects[0].order = space_.store().next_stamp(now, target.partition);
  if (const auto ttl = dead_letters_->options().ttl)
    effects[0].extras.expires = engine::after(now, *ttl);
  leases_.erase(target.key.bytes());
  return space_.write(target.partition, target.origin, effects, dead_letters_);
}

void LockKeeper::revoke(const std::string& key, Version token, std::string_view reason) {
  const auto key_ref = engine::KeyRef::alone(engine::Row(key.data()));
  const auto lock = space_.data().locks().find(key_ref);
  if (lock == space_.data().locks().end() || lock->second.token != token) return;
  if (!space_.store().leads(lock->second.partition) || space_.is_pinned(key_ref)) return;
  const engine::Stored* const stored = space_.table().find(key_ref);
  hand_back({key_ref, lock->second.partition, stored, {lock->second.holder, 0}},
            stored != nullptr ? space_.table().extras(*stored) : engine::Extras(), reason);
  on_freed_(key);
}

void LockKeeper::end_session(engine::SessionId session) {
  std::vector<std::pair<Version, std::string>> held;
  for (const auto& [key, lock] : space_.data().locks()) {
    if (lock.holder == session) held.emplace_back(lock.token, key.bytes());
  }
  std::ranges::sort(held);
  for (const auto& [token, key] : held) revoke(key, token, "its holder's session ended");
}

void LockKeeper::retry_later() {
  if (!std::exchange(will_retry_, true)) space_.scheduler().after(retry_, std::chrono::seconds(1));
}

void LockKeeper::move_spent(std::string_view reason) {
  const auto& spent = space_.data().agenda().spent();
  // Once the dead-letter space has proved full, the rest can wait for the next try.
  will_retry_ = false;
  for (auto next = spent.begin(); next != spent.end() && !will_retry_;) {
    const engine::RowId id = *next;
    const engine::Stored& stored = *space_.table().at(id);
    const std::string key = space_.key_of(stored).bytes();
    move_to_dead_letters(
        {engine::KeyRef::alone(engine::Row(key.data())), stored.partition, &stored, {}},
        space_.table().extras(stored).deliveries, reason);
    next = spent.upper_bound(id);
  }
}

}  // namespace tuplegrid::net
