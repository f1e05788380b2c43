#include "engine/journal/recovery.h"

#include <algorithm>

namespace tuplegrid::engine {

Recovery::Recovery(const std::vector<std::unique_ptr<Store>>& stores) : stores_(stores) {
  for (PartitionId partition = 0; partition < partition_count; ++partition)
    by_partition_[partition] = stores[partition % stores.size()].get();
}

void Recovery::apply(std::string_view record) {
  for (Reader reader(record); !reader.empty();) {
    // A group's look-ups miss the cache side by side. It ends at a definition, which the keys of
    // later changes depend on.
    std::size_t count = 0;
    for (bool defines = false; !defines && count < group_.size() && !reader.empty(); ++count) {
      DecodedChange& decoded = group_[count];
      decoded.read(reader);
      Store& store = *by_partition_[decoded.change().partition];
      store.find_keys(decoded.effects());
      store.prefetch_slots(decoded.effects());
      for (const Effect& effect : decoded.effects()) defines |= effect.kind >= EffectKind::define;
    }
    for (DecodedChange& decoded : std::span(group_).first(count)) {
      by_partition_[decoded.change().partition]->prefetch_rows(decoded.effects());
    }
    for (DecodedChange& decoded : std::span(group_).first(count)) apply(decoded);
  }
}

void Recovery::apply(DecodedChange& decoded) {
  const Change& change = decoded.change();
  highest_ = std::max(highest_.value_or(0), change.version());
  bool defines = false;
  for (Effect& effect : decoded.effects()) {
    defines |= effect.kind >= EffectKind::define;
    // No lock outlives a restart, but the delivery that it counted does.
    if (effect.kind == EffectKind::lock) effect.kind = EffectKind::unlock;
    // Nor does an ephemeral entry, or a volatile one that a transaction put beside durable ones.
    const SpaceStore* const space = stores_[0]->find(effect.space);
    const bool is_volatile = space != nullptr && space->schema().definition().options.is_volatile;
    if (effect.kind == EffectKind::put && (effect.extras.owner != 0 || is_volatile))
      effect.kind = EffectKind::take;
  }
  if (!defines) return by_partition_[change.partition]->apply(change);
  for (const auto& store : stores_) store->apply(change);
}

Epoch Recovery::begin_epoch(Epoch least) {
  const Epoch epoch = std::max(least, highest_ ? epoch_above(*highest_) : 0);
  for (const auto& store : stores_) store->begin_epoch(epoch);
  return epoch;
}

}  // namespace tuplegrid::engine
