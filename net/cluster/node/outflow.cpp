#include "net/cluster/node/outflow.h"

#include "engine/change_codec.h"

namespace tuplegrid::net {

using engine::PartitionId;

std::map<NodeName, BackupLink::Duties> Outflow::duties() const {
  std::map<NodeName, BackupLink::Duties> duties;
  const PartitionTable& table = *node_.table;
  engine::for_each_partition(claimed_, [&](PartitionId partition) {
    const Placement& placement = table.placements[partition];
    const auto of = [&](MemberId member) -> auto& {
      return duties[table.node(node_.name.group, member, partition)];
    };
    for (const MemberId member : placement.in_sync) {
      if (member != node_.name.member) of(member).in_sync.set(partition);
    }
    if (!node_.store().leads(partition)) return;
    for (const MemberId member : placement.target) {
      // A folder that still counts as in sync must not be written over by a copy.
      if (table.in_sync_with(table.holders.at(member).data, placement) == 0)
        of(member).missing.set(partition);
    }
  });
  return duties;
}

void Outflow::arrange(const engine::PartitionSet& claimed) {
  claimed_ = claimed;
  if (std::exchange(table_revision_, node_.table->revision) != node_.table->revision) {
    for (auto& [peer, link] : links_) link.on_new_table();
  }
  // A member that was out of the plan for a moment may have thrown its copy away.
  engine::PartitionSet kept = claimed;
  engine::for_each_partition(node_.own, [&](PartitionId partition) {
    const std::uint32_t plan = node_.placement(partition).plan;
    if (std::exchange(plans_[partition], plan) != plan) kept.reset(partition);
    streams_[partition].clear();
  });

  std::map<NodeName, BackupLink::Duties> wanted = duties();
  for (auto& [peer, link] : links_) link.arrange(wanted[peer], kept);
  std::erase_if(links_, [](const auto& item) {
    return item.second.partitions().none() || item.second.is_expendable();
  });
  for (const auto& [peer, duties] : wanted) {
    if ((duties.in_sync | duties.missing).none() || links_.contains(peer)) continue;
    links_.try_emplace(peer, node_, peer, ++last_stream_).first->second.arrange(duties, kept);
  }
  for (auto& [peer, link] : links_) {
    Stream* const stream = &link.stream();
    engine::for_each_partition(
        link.partitions(), [&](PartitionId partition) { streams_[partition].push_back(stream); });
  }
}

void Outflow::record(const engine::Change& change) {
  for (Stream* stream : streams_[change.partition])
    append_change(stream->add(StreamRecord::change), change);
}

void Outflow::record_lock(engine::SpaceId space, const engine::KeyRef& key,
                          const engine::LockState& lock) {
  for (Stream* stream : streams_[lock.partition]) add_lock(*stream, space, key, lock);
}

void Outflow::record_ended(PartitionId partition, engine::SessionId session) {
  for (Stream* stream : streams_[partition]) stream->add(StreamRecord::ended).put(session);
}

void Outflow::record_result(engine::Origin origin, const Results::Result& result) {
  for (Stream* stream : streams_[result.partition]) stream->add_result(origin, result);
}

void Outflow::touch_all() {
  for (auto& [peer, link] : links_) {
    if (link.is_awaited()) link.stream().touch();
  }
}

void Outflow::seal(Ticket ticket) {
  for (auto& [peer, link] : links_) link.stream().seal(ticket);
}

void Outflow::acknowledge(const Acknowledgement& acknowledgement) {
  const auto link = links_.find({node_.name.group, acknowledgement.member, acknowledgement.shard});
  if (link != links_.end()) link->second.acknowledge(acknowledgement);
}

void Outflow::tick() {
  bool is_stale = false;
  for (auto& [peer, link] : links_) {
    link.tick();
    is_stale |= link.is_expendable() || link.wants_a_copy() || link.has_diverged();
  }
  if (is_stale) arrange(claimed_);
}

void Outflow::add_wishes(Wishes& wishes) {
  for (auto& [peer, link] : links_) link.add_wishes(wishes);
}

Ticket Outflow::first_unsafe() const {
  Ticket first = UINT64_MAX;
  for (const auto& [peer, link] : links_) {
    if (link.is_awaited()) first = std::min(first, link.stream().first_unsafe());
  }
  return first;
}

engine::Time Outflow::lease_end() const {
  engine::Time end = engine::never;
  for (const auto& [peer, link] : links_) {
    if (link.is_awaited()) end = std::min(end, link.stream().lease_end());
  }
  return end;
}

}  // namespace tuplegrid::net
