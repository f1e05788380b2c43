#include "engine/undo_log.h"

#include "engine/change_codec.h"

namespace tuplegrid::engine {

// Each inverse restores the state before the whole change, so their order within it is free.
void UndoLog::record(std::uint64_t commit, const Store& store, const Change& change) {
  auto place = commits_.end();
  while (place != commits_.begin() && std::prev(place)->number >= commit) --place;
  if (place == commits_.end() || place->number != commit)
    place = commits_.insert(place, {commit, std::move(spare_)});
  Buffer& out = place->inverses;
  for (const Effect& effect : change.effects) {
    if (effect.kind >= EffectKind::define) continue;
    const Table& table = store.find(effect.space)->table();
    const Stored* const stored = table.find(effect.key);
    const Extras extras = stored != nullptr ? table.extras(*stored) : Extras();
    if (effect.kind == EffectKind::restate) continue;
    if (changes_value(effect.kind) && stored != nullptr) {
      append_entry(out, effect.space, *stored, extras);
      continue;
    }
    const Effect inverse{.kind = changes_value(effect.kind) ? EffectKind::take : EffectKind::unlock,
                         .space = effect.space,
                         .key = effect.key,
                         .extras = extras};
    append_change(out, {change.partition, change.epoch, change.sequence, {}, {&inverse, 1}});
  }
}

void UndoLog::confirm(std::uint64_t commit) {
  for (; !commits_.empty() && commits_.front().number <= commit; commits_.pop_front()) {
    spare_ = std::move(commits_.front().inverses);
    spare_.clear();
  }
}

void UndoLog::roll_back(Store& store) {
  DecodedChange inverse;
  for (; !commits_.empty(); commits_.pop_back()) {
    std::vector<Reader> starts;
    for (Reader reader(commits_.back().inverses.view()); !reader.empty(); inverse.read(reader)) {
      starts.push_back(reader);
    }
    for (; !starts.empty(); starts.pop_back()) {
      inverse.read(starts.back());
      store.find_keys(inverse.effects());
      store.apply(inverse.change());
    }
  }
}

}  // namespace tuplegrid::engine
