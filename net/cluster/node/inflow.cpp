#include "net/cluster/node/inflow.h"

namespace tuplegrid::net {
namespace {

using engine::PartitionId;
using engine::PartitionSet;

PartitionId checked(PartitionId partition) {
  if (partition < engine::partition_count) return partition;
  throw Error(ErrorCode::protocol, "a primary names a partition that doesn't exist");
}

/// Reads the next record's kind, if it is this one.
bool skip(engine::Reader& reader, StreamRecord kind) {
  if (reader.empty() || engine::load<StreamRecord>(reader.rest().data()) != kind) return false;
  return reader.take(1), true;
}

}  // namespace

void Inflow::receive(std::string_view message) {
  const auto header = engine::Reader(message).get<StreamHeader>();
  Source& source = sources_[{header.member, header.shard}];
  if (header.stream < source.stream) return;
  if (header.stream > source.stream) source = {}, source.stream = header.stream;
  node_.ledger().open_commit();
  if (header.sequence != source.received + 1) {
    source.must_answer = true;
    return;
  }
  ++source.received;
  source.unreported_bytes += message.size();
  if (source.waiting.empty() && take(header.member, source, message)) return;
  if (source.waiting.empty()) node_.host.stir_agent();
  source.waiting.emplace_back(message);
}

// False if it must wait.
bool Inflow::take(MemberId sender, Source& source, std::string_view message) {
  engine::Reader reader(message);
  const auto header = reader.get<StreamHeader>();
  if (header.table_revision > node_.table->revision ||
      header.catalog_revision > node_.topology->catalog->revision())
    return false;
  if (header.is_partial || !source.partial.empty()) source.partial.append(reader.rest());
  if (header.is_partial) return true;
  apply(sender, source, source.partial.empty() ? reader.rest() : source.partial.view());
  source.partial.clear();
  if (!source.is_fenced)
    source.unsynced.emplace_back(header.sequence, node_.ledger().open_commit().ticket);
  return true;
}

void Inflow::apply(MemberId sender, Source& source, std::string_view records) {
  engine::Origin origin;
  bool is_live = false;
  gathered_count_ = 0;
  Sessions& sessions = node_.shard->sessions();
  for (engine::Reader reader(records); !reader.empty();) {
    const auto kind = reader.get<StreamRecord>();
    if (kind != StreamRecord::change && kind != StreamRecord::result) apply_gathered();
    switch (kind) {
      case StreamRecord::change:
        gather_change(source, reader);
        break;
      case StreamRecord::result:
        if (const auto result = Results::Result::read(reader);
            is_live && source.heeded[result.partition])
          node_.results.add(origin, result);
        break;
      case StreamRecord::origin: {
        origin = reader.get<engine::Origin>();
        const auto timeout = reader.get<Duration>();
        is_live = timeout > no_wait && !node_.results.has_ended(origin.session);
        if (is_live) sessions.expect(origin.session, timeout);
        break;
      }
      case StreamRecord::lock:
        apply_lock(source, reader);
        break;
      case StreamRecord::claim:
        apply_claims(sender, source, reader);
        break;
      case StreamRecord::ended: {
        const auto session = reader.get<engine::SessionId>();
        node_.results.add_ended(session);
        if (sessions.has(session)) sessions.end(session, session_lost());
        break;
      }
      case StreamRecord::copied:
        end_copies(source, reader);
        break;
      default:
        throw Error(ErrorCode::protocol, "a primary sent a record of an unknown kind");
    }
  }
  apply_gathered();
}

void Inflow::gather_change(const Source& source, engine::Reader& reader) {
  engine::DecodedChange& decoded = gathered_[gathered_count_];
  decoded.read(reader);
  if (!source.heeded[decoded.change().partition]) return;
  node_.store().find_keys(decoded.effects());
  node_.store().prefetch_slots(decoded.effects());
  if (++gathered_count_ == gathered_.size()) apply_gathered();
}

void Inflow::apply_gathered() {
  const auto changes = std::span(gathered_).first(std::exchange(gathered_count_, 0));
  for (engine::DecodedChange& decoded : changes) node_.store().prefetch_rows(decoded.effects());
  for (const engine::DecodedChange& decoded : changes)
    node_.ledger().adopt(decoded.change(), is_kept(decoded.change()));
}

bool Inflow::is_kept(const engine::Change& change) const {
  return std::ranges::any_of(change.effects, [&](const engine::Effect& effect) {
    const engine::SpaceStore* const space = node_.store().find(effect.space);
    return space != nullptr && !space->schema().definition().options.is_volatile &&
           effect.kind != engine::EffectKind::restate;
  });
}

void Inflow::apply_lock(const Source& source, engine::Reader& reader) {
  engine::SpaceStore* const space = node_.store().find(reader.get<engine::SpaceId>());
  const engine::LockState lock{reader.get<engine::SessionId>(), reader.get<Version>(),
                               checked(reader.get<PartitionId>()), reader.get<std::uint8_t>() != 0,
                               reader.get<engine::Time>()};
  const auto key = engine::KeyRef::alone(read_row(reader));
  if (space != nullptr && source.heeded[lock.partition]) space->set_lock(key, lock);
}

void Inflow::apply_claims(MemberId sender, Source& source, engine::Reader& reader) {
  source.claims.resize(reader.get<std::uint16_t>());
  source.diverged.reset();
  PartitionSet starting;
  for (Claim& claim : source.claims) {
    claim = reader.get<Claim>();
    starting[checked(claim.partition)] = claim.state == Claim::State::starts_copy;
    source.diverged[claim.partition] = claim.state == Claim::State::whole &&
                                       claim.position != node_.store().position(claim.partition);
  }
  judge(sender, source);
  starting &= source.heeded;
  if (starting.none()) return;
  // What it has of an earlier copy stays until the new one is whole.
  forget(starting);
  for (const auto& [id, space] : node_.store().spaces()) space->leave_over(starting);
}

void Inflow::end_copies(const Source& source, engine::Reader& reader) {
  std::vector<std::pair<engine::Change, std::string_view>> positions;
  PartitionSet whole;
  do {
    const PartitionId partition = checked(reader.get<PartitionId>());
    const auto position = reader.get<Version>();
    const std::string_view latest = reader.take_sized();
    if (!source.heeded[partition]) continue;
    whole.set(partition);
    positions.emplace_back(engine::Change::to_position(partition, position), latest);
  } while (skip(reader, StreamRecord::copied));
  for (const auto& item : node_.store().spaces())
    item.second->for_each_left_over(
        whole, [&](const engine::Stored& stored) { remove(*item.second, stored); });
  for (const auto& [change, latest] : positions) {
    node_.ledger().adopt(change, true);
    node_.has_had_listeners |= !latest.empty();
    engine::History& history = node_.store().history();
    latest.empty() ? history.restart(change.partition, change.version())
                   : history.adopt(change.partition, latest);
  }
}

void Inflow::judge(MemberId sender, Source& source) const {
  source.heeded.reset();
  source.is_fenced = false;
  for (const Claim& claim : source.claims) {
    const Placement& placement = node_.placement(claim.partition);
    const bool is_true = placement.primary() == sender && placement.epoch == claim.epoch;
    if (!is_true || !held_[claim.partition]) source.diverged.reset(claim.partition);
    source.heeded[claim.partition] =
        is_true && held_[claim.partition] && !source.diverged[claim.partition];
    source.is_fenced |= !is_true;
  }
  source.is_fenced |= source.diverged.any();
  source.must_answer |= source.diverged.any();
  if (const auto holder = node_.table->holders.find(sender); holder != node_.table->holders.end())
    source.address = holder->second.address;
}

void Inflow::arrange() {
  const PartitionTable& table = *node_.table;
  const MemberId self = node_.name.member;
  PartitionSet vacant;
  PartitionSet unwanted;
  engine::for_each_partition(node_.own, [&](PartitionId partition) {
    const Placement& placement = table.placements[partition];
    held_[partition] = contains(placement.in_sync, self) || contains(placement.target, self);
    vacant[partition] = placement.in_sync.empty() && placement.epoch != 0;
    // It goes only once the partition is where it should be, and others are known to hold it.
    unwanted[partition] = !held_[partition] && placement.is_settled() &&
                          table.in_sync_with(node_.data, placement) == 0;
  });
  if (const PartitionSet emptied = vacant & ~std::exchange(vacant_, vacant); emptied.any()) {
    forget(emptied);
    for (const auto& item : node_.store().spaces()) {
      const engine::SpaceStore& space = *item.second;
      space.for_each_in(emptied, [&](const engine::Stored& stored) {
        if (space.schema().definition().options.is_volatile || item.first == engine::intents_space)
          remove(space, stored);
      });
    }
  }
  if (const PartitionSet more = unwanted & ~std::exchange(unwanted_, unwanted); more.any()) {
    forget(more);
    discarding_ = {};
    node_.shard->scheduler().later(discarder_);
  }

  for (auto& [name, source] : sources_) {
    judge(name.first, source);
    while (!source.waiting.empty() && take(name.first, source, source.waiting.front().view()))
      source.waiting.pop_front();
  }
  std::erase_if(sources_, [&](const auto& item) {
    return !table.holders.contains(item.first.first) && item.second.waiting.empty() &&
           !item.second.address.empty();
  });
}

void Inflow::forget(const PartitionSet& partitions) {
  node_.results.forget(partitions);
  for (const auto& [id, space] : node_.store().spaces()) space->forget_locks(partitions);
}

void Inflow::remove(const engine::SpaceStore& space, const engine::Stored& stored) {
  const engine::Effect taking{engine::EffectKind::take, space.schema().id(),
                              engine::KeyRef::within(stored.row(), space.schema())};
  const engine::Change change = engine::Change::at(stored.partition, 0, {&taking, 1});
  node_.ledger().adopt(change, is_kept(change));
}

void Inflow::discard_slice() {
  const auto discard = [&](const engine::SpaceStore& space, const engine::Stored& stored) {
    return remove(space, stored), true;
  };
  bool has_more = true;
  for (Slice slice = node_.shard->scheduler().slice(); has_more && slice.has_time();)
    has_more = discarding_.step(node_.store(), unwanted_, discard);
  if (has_more) return node_.shard->scheduler().later(discarder_);
  engine::for_each_partition(unwanted_, [&](PartitionId partition) {
    node_.store().history().restart(partition, node_.store().position(partition));
  });
}

void Inflow::acknowledge(Ticket synced) {
  constexpr std::size_t most_unreported_bytes = std::size_t{1} << 20;
  for (auto& [name, source] : sources_) {
    for (; !source.unsynced.empty() && source.unsynced.front().second <= synced;
         source.unsynced.pop_front()) {
      source.safe = source.unsynced.front().first;
      source.must_answer = true;
    }
    if ((!source.must_answer && source.unreported_bytes < most_unreported_bytes) ||
        source.address.empty())
      continue;
    source.must_answer = false;
    source.unreported_bytes = 0;
    const Acknowledgement message{.is_full = node_.shard->is_full(),
                                  .shard = node_.name.shard,
                                  .member = node_.name.member,
                                  .stream = source.stream,
                                  .received = source.received,
                                  .safe = source.safe,
                                  .diverged = source.diverged};
    node_.host.send({node_.name.group, name.first, name.second}, source.address,
                    {reinterpret_cast<const char*>(&message), sizeof message});
  }
}

void Inflow::tick() {
  for (auto& [name, source] : sources_) source.must_answer |= source.unreported_bytes > 0;
}

}  // namespace tuplegrid::net
