#include "engine/store.h"

#include "tuplegrid/error.h"

namespace tuplegrid::engine {

void Store::begin_epoch(Epoch epoch) {
  highest_ = version_of(epoch, 0);
  if (led_.any()) version_ = highest_;
}

void Store::lead(const PartitionSet& partitions, Version least) {
  const PartitionSet gained = partitions & ~led_;
  const PartitionSet lost = led_ & ~partitions;
  version_ = std::max(version_, least);
  for_each_partition(gained,
                     [&](PartitionId one) { version_ = std::max(version_, positions_[one]); });
  highest_ = std::max(highest_, version_);
  led_ = partitions;
  for (const auto& [id, space] : spaces_) {
    bytes_ -= space->bytes();
    space->shift(lost, EffectKind::unseed);
    space->shift(gained, EffectKind::seed);
    bytes_ += space->bytes();
  }
}

void Store::keep_history(std::size_t bytes) {
  history_ = std::make_unique<History>(bytes);
  for_each_partition(all_partitions,
                     [&](PartitionId one) { history_->restart(one, positions_[one]); });
  for (const auto& [id, space] : spaces_) space->history_ = history_.get();
}

void Store::find_keys(std::span<Effect> effects) const {
  for (Effect& effect : effects) {
    const SpaceStore* const space = effect.kind < EffectKind::define ? find(effect.space) : nullptr;
    if (space == nullptr) continue;
    if (effect.kind == EffectKind::put) effect.key = KeyRef::within(effect.row, space->schema());
    if (effect.key.size() != space->schema().key().size())
      throw Error(ErrorCode::protocol, "a change has a key that doesn't fit its space");
  }
}

void Store::prefetch_slots(std::span<const Effect> effects) const {
  for (const Effect& effect : effects) {
    if (const SpaceStore* space = find(effect.space)) space->table().prefetch_slot(effect.key);
  }
}

void Store::prefetch_rows(std::span<const Effect> effects) const {
  for (const Effect& effect : effects) {
    if (const SpaceStore* space = find(effect.space)) space->table().prefetch_row(effect.key);
  }
}

void Store::define(const std::shared_ptr<const Schema>& schema) {
  std::unique_ptr<SpaceStore>& space = spaces_[schema->id()];
  if (!space) {
    space = std::make_unique<SpaceStore>(schema, led_);
    space->history_ = history_.get();
  } else if (space->schema().version() < schema->version()) {
    space->redefine(schema);
  }
}

bool Store::build_indexes(SpaceId id) {
  SpaceStore& space = *find(id);
  bytes_ -= space.bytes();
  const bool more = space.build_indexes();
  bytes_ += space.bytes();
  return more;
}

void Store::apply(const Change& change) {
  for (const Effect& effect : change.effects) {
    SpaceStore* space = find(effect.space);
    if (space != nullptr) bytes_ -= space->bytes();
    if (effect.kind >= EffectKind::define) {
      last_space_id_ = std::max(last_space_id_, effect.space);
      effect.kind == EffectKind::define ? define(*effect.schema)
                                        : void(spaces_.erase(effect.space));
      space = find(effect.space);
    } else if (space != nullptr) {
      last_stamp_ = std::max(last_stamp_, effect.order);
      space->apply(change, effect);
    }
    if (space != nullptr) bytes_ += space->bytes();
  }
  const Version version = change.version();
  highest_ = std::max(highest_, version);
  if (led_[change.partition]) version_ = std::max(version_, version);
  Version& position = positions_[change.partition];
  if (!change.effects.empty()) position = std::max(position, version);
  if (change.sets_position) position = version;
}

}  // namespace tuplegrid::engine
