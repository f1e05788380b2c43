#include "engine/journal/recovery.h"

#include <algorithm>

#include "engine/value/conformance.h"
#include "engine/value/validity.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

// Whether JSON is well-formed isn't asked: that is slow, and nothing that reads it relies on it.
void check_values(const Schema& schema, Row row) {
  row.for_each_raw([&](std::size_t column, std::string_view raw) {
    // One shard's rows can lie just before the outline that defines their last field.
    if (column >= schema.columns().size()) return;
    const Type type = schema.type(column) == Type::json ? Type::text : schema.type(column);
    const char* const flaw = raw.empty() ? nullptr : flaw_in(Row::decode(raw, type));
    if (flaw != nullptr) refuse_field(schema, column, flaw);
  });
}

// The table and its entries stay as they are, so a later version may only do what `alter` does.
void check_succession(const SpaceStore& space, const Schema& later) {
  const Definition& earlier = space.schema().definition();
  Definition cut_back = later.definition();
  cut_back.fields.resize(earlier.fields.size());
  cut_back.options.indexes = earlier.options.indexes;
  if (cut_back != earlier)
    throw Error(ErrorCode::protocol, "a definition contradicts an earlier one of its space");
  const std::size_t checked_columns = space.schema().columns().size();
  space.for_each_in(all_partitions, [&](const Stored& stored) {
    if (stored.row().columns() > checked_columns) check_values(later, stored.row());
  });
}

void check_definition(const Store& store, const Schema& schema) {
  const SpaceStore* const space = store.find(schema.id());
  if (space != nullptr && space->schema().version() < schema.version())
    check_succession(*space, schema);
}

}  // namespace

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
    const bool is_ephemeral = effect.kind < EffectKind::define && effect.extras.owner != 0;
    if (is_ephemeral || (effect.kind == EffectKind::put && is_volatile))
      effect.kind = EffectKind::take;
    if (effect.kind == EffectKind::put && space != nullptr)
      check_values(space->schema(), effect.row);
  }
  if (!defines) return by_partition_[change.partition]->apply(change);
  for (const auto& store : stores_) {
    if (const auto* schema = change.effects[0].schema) check_definition(*store, **schema);
    store->apply(change);
  }
}

Epoch Recovery::begin_epoch(Epoch least) {
  const Epoch epoch = std::max(least, highest_ ? epoch_above(*highest_) : 0);
  for (const auto& store : stores_) store->begin_epoch(epoch);
  return epoch;
}

}  // namespace tuplegrid::engine
