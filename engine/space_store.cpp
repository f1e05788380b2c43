#include "engine/space_store.h"

#include <algorithm>

namespace tuplegrid::engine {

SpaceStore::SpaceStore(std::shared_ptr<const Schema> schema, const PartitionSet& led)
    : led_(led), table_(schema) {
  const SpaceOptions& options = schema->definition().options;
  max_deliveries_ = options.max_deliveries.value_or(UINT32_MAX);
  if (options.evict == Eviction::lru) recency_.emplace();
  if (const auto column = schema->serial_column()) lanes_.emplace(*column, schema->type(*column));
  redefine(std::move(schema));
}

void SpaceStore::redefine(std::shared_ptr<const Schema> schema) {
  schema_ = std::move(schema);
  compiler_.reset();
  const std::vector<Index>& wanted = schema_->definition().options.indexes;
  std::erase_if(indexes_, [&](const FieldIndex& index) {
    return !std::ranges::contains(wanted, index.definition());
  });
  for (const Index& index : wanted) {
    if (std::ranges::contains(indexes_, index, &FieldIndex::definition)) continue;
    indexes_.emplace_back(index, *schema_).build_step(table_);
  }
}

bool SpaceStore::build_indexes() {
  const auto unbuilt = std::ranges::find(indexes_, false, &FieldIndex::is_built);
  if (unbuilt == indexes_.end()) return false;
  unbuilt->build_step(table_);
  return true;
}

std::size_t SpaceStore::bytes() const {
  std::size_t bytes = table_.bytes() + agenda_.bytes() + (lanes_ ? lanes_->bytes() : 0);
  for (const FieldIndex& index : indexes_) bytes += index.bytes();
  return bytes;
}

std::shared_ptr<const Predicate> SpaceStore::compile(const Filter& filter) {
  if (!compiler_) compiler_.emplace(schema_);
  return compiler_->compile(filter);
}

const LockState* SpaceStore::find_lock(const KeyRef& key) const {
  const auto found = locks_.find(key);
  return found != locks_.end() ? &found->second : nullptr;
}

std::size_t SpaceStore::size(const PartitionSet& partitions) const {
  std::size_t size = 0;
  for_each_partition(partitions, [&](PartitionId partition) { size += sizes_[partition]; });
  return size;
}

std::size_t SpaceStore::locked_entries() const {
  if (led_size_ == table_.size()) return locked_entries_;
  return std::ranges::count_if(locks_, [&](const auto& lock) {
    return led_[lock.second.partition] && table_.find(lock.first) != nullptr;
  });
}

void SpaceStore::set_locked(Stored& stored, bool locked) {
  const Extras extras = leave(stored);
  stored.locked = locked ? 1 : 0;
  enter(stored, extras);
}

void SpaceStore::set_lock(const KeyRef& key, const LockState& lock) {
  locks_[OwnKey(key)] = lock;
  if (Stored* const stored = table_.find(key); stored != nullptr && stored->locked == 0)
    set_locked(*stored, true);
}

std::vector<const SpaceStore::Locks::value_type*> SpaceStore::locks_in(
    const PartitionSet& partitions) const {
  std::vector<const Locks::value_type*> found;
  for (const auto& lock : locks_) {
    if (partitions[lock.second.partition]) found.push_back(&lock);
  }
  std::ranges::sort(found, {}, [](const auto* lock) {
    return std::pair(lock->second.token, lock->second.partition);
  });
  return found;
}

void SpaceStore::forget_locks(const PartitionSet& partitions) {
  absl::erase_if(locks_, [&](const auto& lock) {
    if (!partitions[lock.second.partition]) return false;
    if (Stored* const stored = table_.find(lock.first)) set_locked(*stored, false);
    return true;
  });
}

void SpaceStore::leave_over(const PartitionSet& partitions) {
  for_each_in(partitions, [&](Stored& stored) {
    stored.left_over = 1;
    has_left_over_.set(stored.partition);
  });
}

void SpaceStore::shift(const PartitionSet& partitions, EffectKind kind) {
  led_size_ = size(led_);
  if (observer_ == nullptr && !recency_ && !table_.has_extras()) return;
  const bool gains = kind == EffectKind::seed;
  for_each_in(partitions, [&](const Stored& stored) {
    const Extras extras = table_.extras(stored);
    gains ? file(stored, extras) : unfile(stored, extras);
    if (observer_ == nullptr) return;
    observer_->on_transition(
        {kind, gains ? nullptr : &stored, gains ? &stored : nullptr, stored.version, extras});
  });
}

void SpaceStore::pass_on(const Transition& transition) {
  const Stored& subject = transition.after != nullptr ? *transition.after : *transition.before;
  if (observer_ != nullptr && led_[subject.partition]) observer_->on_transition(transition);
  if (history_ != nullptr && transition.changes_value() && schema_->id() != 0)
    history_->record(subject.partition, schema_->id(), ValueChange::of(transition, table_));
}

void SpaceStore::apply(const Change& change, const Effect& effect) {
  Stored* const stored = table_.find(effect.key);
  if (effect.kind == EffectKind::put) {
    return stored != nullptr ? replace(change, effect, *stored) : insert(change, effect);
  }
  if (effect.kind == EffectKind::lock) {
    const bool is_delivery =
        stored != nullptr && effect.extras.deliveries > table_.extras(*stored).deliveries;
    locks_[OwnKey(effect.key)] = {change.origin.session, change.version(), change.partition,
                                  is_delivery};
  } else if (effect.kind == EffectKind::unlock && !locks_.empty()) {
    locks_.erase(effect.key);
  }
  if (stored == nullptr) return;
  removes(effect.kind) ? remove(change, effect, *stored) : restate(change, effect, *stored);
}

void SpaceStore::insert(const Change& change, const Effect& effect) {
  const bool locked = lock_on(effect.key, nullptr) != nullptr;
  Stored& stored = table_.insert(effect.key, effect.row, change.partition, effect.order);
  stored.version = change.version();
  stored.locked = locked ? 1 : 0;
  ++sizes_[change.partition];
  led_size_ += led_[change.partition] ? 1 : 0;
  if (lanes_) set_behind(lanes_->add(stored), true, change);
  enter(stored, effect.extras);
  sketches_.mark_written(stored.id);
  for (FieldIndex& index : indexes_) index.update(nullptr, &stored);
  announce({EffectKind::put, nullptr, &stored, stored.version});
}

void SpaceStore::replace(const Change& change, const Effect& effect, Stored& old) {
  const Stored* before = nullptr;
  if (observer_ != nullptr || history_ != nullptr || !indexes_.empty()) {
    replaced_.append(old.bytes());
    before = reinterpret_cast<const Stored*>(replaced_.data());
  }
  const Extras extras_before = leave(old);
  const bool changes_lane = lanes_ && !lanes_->same_place(old, effect.row, effect.order);
  if (changes_lane) set_behind(lanes_->remove(old), false, change);
  Stored& stored = table_.replace(effect.key, old, effect.row);
  stored.version = change.version();
  stored.order = effect.order;
  stored.left_over = 0;
  if (changes_lane) set_behind(lanes_->add(stored), true, change);
  enter(stored, effect.extras);
  sketches_.mark_written(stored.id);
  for (FieldIndex& index : indexes_) index.update(before, &stored);
  announce({EffectKind::put, before, &stored, stored.version, extras_before});
  replaced_.clear();
}

void SpaceStore::remove(const Change& change, const Effect& effect, Stored& stored) {
  for (FieldIndex& index : indexes_) index.update(&stored, nullptr);
  announce({effect.kind, &stored, nullptr, change.version(), leave(stored)});
  if (lanes_) set_behind(lanes_->remove(stored), false, change);
  --sizes_[stored.partition];
  led_size_ -= led_[stored.partition] ? 1 : 0;
  table_.erase(effect.key, stored);
  if (table_.size() == 0) sketches_.clear();
}

void SpaceStore::restate(const Change& change, const Effect& effect, Stored& stored) {
  const Extras extras_before = leave(stored);
  if (effect.kind != EffectKind::restate) stored.locked = effect.kind == EffectKind::lock ? 1 : 0;
  enter(stored, effect.extras);
  announce({effect.kind, &stored, &stored, change.version(), extras_before});
}

void SpaceStore::enter(Stored& stored, const Extras& extras) {
  // Read first: it shares its word with the flags, and would wait for their bytes to be stored.
  const bool is_led = led_[stored.partition];
  table_.set_extras(stored, extras);
  stored.delayed = extras.due != Time() ? 1 : 0;
  stored.spent = extras.deliveries >= max_deliveries_ ? 1 : 0;
  locked_entries_ += stored.locked;
  if (is_led) file(stored, extras);
}

void SpaceStore::file(const Stored& stored, const Extras& extras) {
  if (stored.has_extras != 0) agenda_.add(stored, extras);
  if (recency_) stored.locked != 0 ? recency_->remove(stored.id) : recency_->touch(stored.id);
}

Extras SpaceStore::leave(const Stored& stored) {
  const Extras extras = table_.extras(stored);
  locked_entries_ -= stored.locked;
  if (led_[stored.partition]) unfile(stored, extras);
  return extras;
}

void SpaceStore::unfile(const Stored& stored, const Extras& extras) {
  if (stored.has_extras != 0) agenda_.remove(stored, extras);
  if (recency_) recency_->remove(stored.id);
}

void SpaceStore::set_behind(std::optional<RowId> id, bool behind, const Change& change) {
  if (!id) return;
  Stored* const stored = table_.at(*id);
  stored->behind_another = behind ? 1 : 0;
  announce({EffectKind::restate, stored, stored, change.version(), table_.extras(*stored)});
}

}  // namespace tuplegrid::engine
