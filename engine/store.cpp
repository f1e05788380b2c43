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

void Store::apply(const Change& change) {
  for (const Effect& effect : change.effects) {
    SpaceStore* const space = find(effect.space);
    if (effect.kind >= EffectKind::define) last_space_id_ = std::max(last_space_id_, effect.space);
    if (effect.kind == EffectKind::define) {
      if (space == nullptr) {
        spaces_[effect.space] = std::make_unique<SpaceStore>(*effect.schema);
      } else if (space->schema().version() < (*effect.schema)->version()) {
        space->redefine(*effect.schema);
      }
    } else if (effect.kind == EffectKind::drop) {
      spaces_.erase(effect.space);
    } else if (space != nullptr) {
      if (effect.kind == EffectKind::put) {
        last_stamp_ = std::max(last_stamp_, effect.order);
        space->put(change, effect);
      } else if (effect.kind == EffectKind::take) {
        space->take(change, effect);
      } else {
        space->set_lock(change, effect);
      }
    }
  }
  Version& position = positions_[change.partition];
  if (led_[change.partition]) position = std::max(position, change.version());
}

}  // namespace tuplegrid::engine
