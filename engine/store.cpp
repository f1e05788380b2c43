#include "engine/store.h"

namespace tuplegrid::engine {

void Store::begin_epoch(Epoch epoch) {
  epoch_ = epoch;
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    if (led_[partition]) positions_[partition] = version_of(epoch, 0);
  }
}

PartitionVersions Store::open_horizon() const {
  PartitionVersions horizon{};
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    if (led_[partition]) horizon[partition] = UINT64_MAX;
  }
  return horizon;
}

void Store::find_keys(std::span<Effect> effects) const {
  for (Effect& effect : effects) {
    const SpaceStore* const space = effect.kind == EffectKind::put ? find(effect.space) : nullptr;
    if (space != nullptr) effect.key = KeyRef::within(effect.row, space->schema());
  }
}

void Store::define(const std::shared_ptr<const Schema>& schema) {
  std::unique_ptr<SpaceStore>& space = spaces_[schema->id()];
  if (!space) {
    space = std::make_unique<SpaceStore>(schema);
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
  Version& position = positions_[change.partition];
  if (led_[change.partition]) position = std::max(position, change.version());
}

}  // namespace tuplegrid::engine
