#include "net/shard/served_space.h"

#include "engine/definition_codec.h"

namespace tuplegrid::net {

ServedSpace::ServedSpace(Ledger& ledger, Scheduler& scheduler, engine::SpaceId id, Ticket defined)
    : ledger_(ledger),
      scheduler_(scheduler),
      id_(id),
      data_(*ledger.store().find(id)),
      kept_(!schema().definition().options.is_volatile),
      followers_(ledger.store(), data_) {
  redefined(defined);
}

void ServedSpace::redefined(Ticket ticket) {
  encoded_definition_ = encode_schema(schema());
  defined_ = ticket;
  last_ticket_ = std::max(last_ticket_, ticket);
  build_indexes();
}

void ServedSpace::build_indexes() {
  for (Slice slice = scheduler_.slice(); data_.build_indexes();) {
    if (!slice.has_time()) return scheduler_.later(index_builder_);
  }
}

Version ServedSpace::take(const engine::Stored& stored, engine::Origin origin) {
  const engine::Effect taking =
      effect(engine::EffectKind::take, engine::KeyRef::within(stored.row(), schema()));
  return write(stored.partition, origin, {&taking, 1});
}

void ServedSpace::reply(Caller& caller, Reply reply, Ticket needed) {
  if (caller.sink == nullptr) return;
  reply.number = caller.origin.request;
  if (caller.definition < schema().version()) {
    caller.definition = schema().version();
    reply.definition = encoded_definition_;
  }
  ledger_.gate().send(needed, *caller.sink, reply);
}

}  // namespace tuplegrid::net
