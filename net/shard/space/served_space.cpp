#include "net/shard/space/served_space.h"

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/definition_codec.h"

namespace tuplegrid::net {
namespace {

std::uint64_t share_of_capacity(const engine::Schema& schema, const engine::Store& store) {
  const std::uint64_t capacity = schema.definition().options.capacity.value_or(UINT64_MAX);
  if (schema.is_undivided()) return capacity;
  // With none at all, a shard's dead letters would never have anywhere to go.
  if (capacity < engine::partition_count)
    return std::max<std::uint64_t>(capacity * store.led().count() / engine::partition_count, 1);
  std::uint64_t share = 0;
  for (engine::PartitionId partition = 0; partition < engine::partition_count; ++partition) {
    if (!store.leads(partition)) continue;
    share += capacity / engine::partition_count +
             (partition < capacity % engine::partition_count ? 1 : 0);
  }
  return share;
}

}  // namespace

ServedSpace::ServedSpace(const ShardServices& services, engine::SpaceId id, Ticket defined)
    : services_(services),
      id_(id),
      data_(*store().find(id)),
      kept_(!options().is_volatile),
      capacity_(share_of_capacity(schema(), store())),
      followers_(store(), data_, scheduler().clock()) {
  redefined(defined);
}

void ServedSpace::redefined(Ticket ticket) {
  encoded_definition_ = encode_schema(schema());
  defined_ = ticket;
  written(ticket);
  build_indexes();
}

void ServedSpace::shifted() {
  capacity_ = share_of_capacity(schema(), store());
  timekeeper_.expect(data_.agenda().next_time());
}

void ServedSpace::lock_changed(const engine::KeyRef& key) {
  if (replicator() == nullptr) return;
  replicator()->record_lock(id_, key, data_.locks().find(key)->second);
  last_ticket_ = services_.ledger.cover_open_commit();
}

void ServedSpace::build_indexes() {
  for (Slice slice = scheduler().slice(); services_.ledger.build_indexes(id_);) {
    if (!slice.has_time()) return scheduler().later(index_builder_);
  }
}

const engine::Stored* ServedSpace::unless_expired(const engine::Stored& stored) {
  if (!data_.agenda().has_expiring() || !data_.has_expired(stored, scheduler().now()))
    return &stored;
  remove(stored, engine::EffectKind::expire);
  return nullptr;
}

void ServedSpace::remove(const engine::Stored& stored, engine::EffectKind kind,
                         engine::Origin origin) {
  const engine::Effect removal = effect(kind, key_of(stored));
  write(stored.partition, origin, {&removal, 1});
}

void ServedSpace::end_delay(const engine::Stored& stored) {
  engine::Effect ripening = effect(engine::EffectKind::restate, key_of(stored));
  ripening.extras = table().extras(stored);
  ripening.extras.due = {};
  // It needn't be kept: the stored time says the same after a restart.
  services_.ledger.write(stored.partition, {}, {&ripening, 1}, false);
}

void ServedSpace::evict_for(std::size_t entries, std::size_t bytes, Spared spared) {
  absl::InlinedVector<engine::RowId, 4> kept;
  for (const engine::Stored* stored : spared) {
    if (stored == nullptr) continue;
    data_.touch(*stored);
    kept.push_back(stored->id);
  }
  std::ranges::sort(kept);
  const auto may_go = [&](std::optional<engine::RowId> id) {
    return id && !std::ranges::binary_search(kept, *id);
  };
  // Emptying a cache for what can never fit would serve nobody.
  const bool may_fit = entries <= capacity_ && bytes <= services_.memory.limit_bytes();
  while (may_fit && !fits(entries, bytes)) {
    if (const auto expired = data_.agenda().first_expired(scheduler().now()); may_go(expired)) {
      remove(*table().at(*expired), engine::EffectKind::expire);
    } else if (const auto unused = data_.least_recent(); may_go(unused)) {
      remove(*table().at(*unused), engine::EffectKind::evict);
    } else {
      break;
    }
  }
  if (!fits(entries, 0)) throw space_is_full();
  if (!fits(0, bytes)) throw member_is_full();
}

bool ServedSpace::check_room(std::size_t entries, std::size_t bytes, Spared spared) {
  if (options().evict == Eviction::none) return make_room(entries, 0, spared), fits(0, bytes);
  const auto stays = [](const engine::Stored* stored) {
    return stored != nullptr && stored->locked == 0;
  };
  if (!fits(entries, 0) &&
      data_.locked_entries() + std::ranges::count_if(spared, stays) + reserved_ + entries >
          capacity_)
    throw space_is_full();
  return bytes <= data_.bytes() || fits(0, bytes - data_.bytes());
}

Error ServedSpace::space_is_full() const {
  return {ErrorCode::full, fmt::format("{} is full: its capacity is {} entries", schema().name(),
                                       options().capacity.value_or(0))};
}

Error ServedSpace::member_is_full() const {
  return {ErrorCode::full,
          fmt::format("the member is full: it may hold {:.1f} MiB (max-memory)",
                      static_cast<double>(services_.memory.limit_bytes()) / (1 << 20))};
}

void ServedSpace::send(Caller& caller, Reply& reply, Ticket needed) {
  if (caller.sink == nullptr) return;
  reply.number = caller.origin.request;
  if (caller.definition < schema().version()) {
    caller.definition = schema().version();
    reply.definition = encoded_definition_;
  }
  services_.ledger.send(needed, *caller.sink, reply);
}

}  // namespace tuplegrid::net
