#include "engine/space_store.h"

#include <algorithm>

namespace tuplegrid::engine {

SpaceStore::SpaceStore(std::shared_ptr<const Schema> schema) : table_(schema) {
  redefine(std::move(schema));
}

void SpaceStore::redefine(std::shared_ptr<const Schema> schema) {
  schema_ = std::move(schema);
  compiler_.reset();
  const std::vector<Index>& wanted = schema_->definition().options.indexes;
  std::erase_if(indexes_, [&](const FieldIndex& index) {
    return std::ranges::count(wanted, index.definition()) == 0;
  });
  for (const Index& index : wanted) {
    if (std::ranges::count(indexes_, index, &FieldIndex::definition) > 0) continue;
    indexes_.emplace_back(index, *schema_).build_step(table_);
  }
}

bool SpaceStore::build_indexes() {
  const auto unbuilt = std::ranges::find(indexes_, false, &FieldIndex::is_built);
  if (unbuilt == indexes_.end()) return false;
  unbuilt->build_step(table_);
  return true;
}

std::shared_ptr<const Predicate> SpaceStore::compile(const Filter& filter) {
  if (!compiler_) compiler_.emplace(schema_);
  return compiler_->compile(filter);
}

const LockState* SpaceStore::find_lock(const KeyRef& key) const {
  const auto found = locks_.find(key.bytes());
  return found != locks_.end() ? &found->second : nullptr;
}

void SpaceStore::put(const Change& change, const Effect& effect) {
  Stored* stored = table_.find(effect.key);
  const Stored* before = nullptr;
  if (stored == nullptr) {
    const bool locked = lock_on(effect.key, nullptr) != nullptr;
    stored = &table_.insert(effect.key, effect.row, change.partition, effect.order);
    stored->locked = locked ? 1 : 0;
    locked_entries_ += stored->locked;
  } else {
    if (observer_ != nullptr || !indexes_.empty()) {
      replaced_.append(stored->bytes());
      before = reinterpret_cast<const Stored*>(replaced_.data());
    }
    stored = &table_.replace(effect.key, *stored, effect.row);
  }
  stored->version = change.version();
  sketches_.mark_written(stored->id);
  for (FieldIndex& index : indexes_) index.update(before, stored);
  table_.set_extras(*stored, effect.extras);
  announce({EffectKind::put, before, stored, stored->version});
  replaced_.clear();
}

void SpaceStore::take(const Change& change, const Effect& effect) {
  Stored* const stored = table_.find(effect.key);
  if (stored == nullptr) return;
  for (FieldIndex& index : indexes_) index.update(stored, nullptr);
  announce({EffectKind::take, stored, nullptr, change.version()});
  locked_entries_ -= stored->locked;
  table_.erase(effect.key, *stored);
  if (table_.size() == 0) sketches_.clear();
}

void SpaceStore::set_lock(const Change& change, const Effect& effect) {
  const bool locking = effect.kind == EffectKind::lock;
  Stored* const stored = table_.find(effect.key);
  if (locking) {
    const bool is_delivery =
        stored != nullptr && effect.extras.deliveries > table_.extras(*stored).deliveries;
    locks_[effect.key.bytes()] = {change.origin.session, change.version(), change.partition,
                                  is_delivery};
  } else {
    locks_.erase(effect.key.bytes());
  }
  if (stored == nullptr) return;
  locked_entries_ -= stored->locked;
  stored->locked = locking ? 1 : 0;
  locked_entries_ += stored->locked;
  table_.set_extras(*stored, effect.extras);
  announce({effect.kind, stored, stored, change.version()});
}

void SpaceStore::announce(const Transition& transition) {
  if (observer_ != nullptr) observer_->on_transition(transition);
}

}  // namespace tuplegrid::engine
