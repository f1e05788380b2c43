#include "engine/change_codec.h"

#include <algorithm>

#include "engine/definition_codec.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

constexpr std::uint16_t with_count = 1U << 15;
constexpr std::uint16_t as_position = 1U << 14;
constexpr std::uint8_t with_extras = 1U << 7;

void append_header(Buffer& out, PartitionId partition, Version version, std::size_t effects) {
  out.put<std::uint16_t>(partition | (effects != 1 ? with_count : 0));
  out.put(version);
  if (effects != 1) out.put<std::uint32_t>(effects);
}

void append_effect(Buffer& out, const Effect& effect) {
  const bool has_extras = effect.extras != Extras();
  out.put<std::uint8_t>(static_cast<unsigned>(effect.kind) | (has_extras ? with_extras : 0U));
  out.put(effect.space);
  if (has_extras) effect.extras.append_to(out);
  if (effect.kind == EffectKind::put) {
    out.put(effect.order);
    out.append(effect.row.bytes());
  } else if (effect.kind == EffectKind::define) {
    out.append_sized(encode_schema(**effect.schema));
  } else if (effect.kind != EffectKind::drop) {
    effect.key.append_to(out);
  }
}

[[noreturn]] void throw_malformed() { throw Error(ErrorCode::protocol, "a change is malformed"); }

// No grid comes near these, and beyond them the next version or id could wrap around.
constexpr Version version_limit = INT64_MAX;
constexpr SpaceId space_id_limit = INT32_MAX;

void check_effect(const Effect& effect, std::size_t effects_of_change) {
  // The keys of a change's puts point into the schemas that were there before it.
  const bool is_alone = effect.kind < EffectKind::define || effects_of_change == 1;
  const bool is_of_its_space = effect.schema == nullptr || (*effect.schema)->id() == effect.space;
  if (!is_alone || !is_of_its_space || effect.space > space_id_limit ||
      std::min(effect.extras.due, effect.extras.expires) < Time())
    throw_malformed();
}

}  // namespace

void append_change(Buffer& out, const Change& change) {
  append_header(out, change.partition | (change.sets_position ? as_position : 0), change.version(),
                change.effects.size());
  for (const Effect& effect : change.effects) append_effect(out, effect);
}

void append_entry(Buffer& out, SpaceId space, const Stored& stored, const Extras& extras) {
  append_header(out, stored.partition, stored.version, 1);
  append_effect(out,
                {.space = space, .row = stored.row(), .order = stored.order, .extras = extras});
}

void append_version_mark(Buffer& out, Version version) { append_header(out, 0, version, 0); }

void append_outline(Buffer& out, const Store& store) {
  append_version_mark(out, store.highest_version());
  for (PartitionId partition = 0; store.is_replica() && partition < partition_count; ++partition) {
    if (const Version position = store.position(partition); position != 0)
      append_change(out, Change::to_position(partition, position));
  }
  for (const auto& [id, space] : store.spaces()) {
    append_header(out, 0, 0, 1);
    append_effect(out,
                  {.kind = EffectKind::define, .space = id, .schema = &space->shared_schema()});
  }
  if (store.find(store.last_space_id()) != nullptr) return;
  append_header(out, 0, 0, 1);
  append_effect(out, {.kind = EffectKind::drop, .space = store.last_space_id()});
}

void DecodedChange::read(Reader& reader) {
  const auto header = reader.get<std::uint16_t>();
  const auto version = reader.get<Version>();
  const auto partition = static_cast<PartitionId>(header & ~(with_count | as_position));
  if (partition >= partition_count || version > version_limit) throw_malformed();
  effects_.clear();
  schemas_.clear();
  for (auto left = (header & with_count) != 0 ? reader.get<std::uint32_t>() : 1; left > 0; --left) {
    const auto flags = reader.get<std::uint8_t>();
    Effect& effect = effects_.emplace_back();
    effect.kind = static_cast<EffectKind>(flags & ~with_extras);
    effect.space = reader.get<SpaceId>();
    if ((flags & with_extras) != 0) effect.extras = Extras::read(reader);
    if (effect.kind == EffectKind::put) {
      effect.order = reader.get<OrderStamp>();
      effect.row = read_row(reader);
    } else if (effect.kind == EffectKind::define) {
      schemas_.push_back(
          std::make_unique<std::shared_ptr<const Schema>>(decode_schema(reader.take_sized())));
      effect.schema = schemas_.back().get();
    } else if (effect.kind < EffectKind::define) {
      effect.key = KeyRef::alone(read_row(reader));
    } else if (effect.kind != EffectKind::drop) {
      throw_malformed();
    }
  }
  for (const Effect& effect : effects_) check_effect(effect, effects_.size());
  change_ = Change::at(partition, version, effects_);
  change_.sets_position = (header & as_position) != 0;
}

}  // namespace tuplegrid::engine
