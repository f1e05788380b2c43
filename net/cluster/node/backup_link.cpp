#include "net/cluster/node/backup_link.h"

#include "engine/change_codec.h"

namespace tuplegrid::net {
namespace {

using engine::PartitionId;

// Writers' commits queue behind the copy, so little of it is under way at a time.
constexpr std::size_t copy_window_bytes = std::size_t{512} << 10;
constexpr std::size_t most_backlog_bytes = std::size_t{512} << 20;
constexpr std::chrono::seconds patience(3);

}  // namespace

void add_lock(Stream& stream, engine::SpaceId space, const engine::KeyRef& key,
              const engine::LockState& lock) {
  engine::Buffer& out = stream.add(StreamRecord::lock);
  out.put(space);
  out.put(lock.holder);
  out.put(lock.token);
  out.put(lock.partition);
  out.put(lock.is_delivery);
  out.put(lock.until);
  key.append_to(out);
}

void BackupLink::arrange(const Duties& duties, const engine::PartitionSet& kept) {
  in_sync_ = duties.in_sync;
  missing_ = duties.missing;
  if (!was_offered_) candidates_ &= ~diverged_;
  candidates_ &= kept & ~in_sync_;
  copying_ &= kept & missing_;
  is_awaited_ = (in_sync_ | candidates_).any();
  diverged_ &= in_sync_ | candidates_;
  wants_a_copy() ? begin_copy() : claim({});
}

void BackupLink::claim(const engine::PartitionSet& starting) {
  decltype(claimed_) wanted;
  engine::for_each_partition(
      partitions(), [&](PartitionId one) { wanted.emplace_back(one, node_.placement(one).epoch); });
  if (wanted == claimed_ && starting.none()) return;
  claimed_ = std::move(wanted);
  engine::Buffer& out = stream_.add(StreamRecord::claim);
  out.put<std::uint16_t>(claimed_.size());
  for (const auto& [partition, epoch] : claimed_) {
    using enum Claim::State;
    const Claim::State state = copying_[partition] ? in_copy : whole;
    out.put(Claim{partition, starting[partition] ? starts_copy : state, epoch,
                  node_.store().position(partition)});
  }
}

void BackupLink::begin_copy() {
  copying_ = missing_ & ~candidates_;
  claim(copying_);
  for (const engine::SessionId session : node_.results.ended())
    stream_.add(StreamRecord::ended).put(session);
  for (const engine::SessionId session : node_.shard->sessions().ids())
    stream_.add_origin({session, 0});
  node_.results.for_each([&](engine::Origin origin, const Results::Result& result) {
    if (copying_[result.partition]) stream_.add_result(origin, result);
  });
  for (const auto& [id, space] : node_.store().spaces()) {
    for (const auto* lock : space->locks_in(copying_))
      add_lock(stream_, id, lock->first, lock->second);
  }
  // The walk waits for the claim's acknowledgement. A member that has died stays in the plan until
  // its lease ends, and a small copy would be over at once, and have commits wait for it.
  walk_ = {};
}

void BackupLink::copy_slice() {
  if (copying_.none() || is_full_) return;
  const std::size_t limit = stream_.unsafe_bytes() + copy_window_bytes / 4;
  const auto copy = [&](const engine::SpaceStore& space, const engine::Stored& stored) {
    append_entry(stream_.add(StreamRecord::change), space.schema().id(), stored,
                 space.table().extras(stored));
    return stream_.unsafe_bytes() < limit;
  };
  for (Slice slice = node_.shard->scheduler().slice();
       stream_.unsafe_bytes() < limit && slice.has_time();) {
    if (!walk_.step(node_.store(), copying_, copy)) return end_copy();
  }
  if (stream_.unsafe_bytes() < copy_window_bytes) node_.shard->scheduler().later(copier_);
}

void BackupLink::end_copy() {
  engine::for_each_partition(copying_, [&](PartitionId partition) {
    engine::Buffer& out = stream_.add(StreamRecord::copied);
    out.put(partition);
    out.put(node_.store().position(partition));
    engine::Buffer latest;
    // After a failover, listeners may be on their way here that nobody knows of.
    const Placement& placement = node_.placement(partition);
    if (node_.has_had_listeners || placement.failover_epoch == placement.epoch)
      node_.store().history().append_latest(partition, latest);
    out.append_sized(latest.view());
  });
  candidates_ |= std::exchange(copying_, {});
  is_awaited_ = true;
  copy_end_ = node_.ledger().open_commit().ticket;
}

void BackupLink::acknowledge(const Acknowledgement& acknowledgement) {
  if (!stream_.acknowledge(acknowledgement)) return;
  is_full_ = acknowledgement.is_full;
  // Each acknowledgement earns the copy a slice, however much the writers keep under way.
  if (copying_.any()) node_.shard->scheduler().later(copier_);
  if (copy_end_ && stream_.first_unsafe() > *copy_end_ &&
      *copy_end_ < node_.ledger().next_ticket()) {
    copy_end_.reset();
    node_.host.stir_agent();
  }
  const engine::PartitionSet diverged = acknowledgement.diverged & (in_sync_ | candidates_);
  if ((diverged & ~diverged_).none()) return;
  diverged_ |= diverged;
  node_.host.stir_agent();
}

bool BackupLink::is_failing() const {
  return stream_.stalled() >= patience ||
         (!is_awaited_ && stream_.unsafe_bytes() > most_backlog_bytes);
}

void BackupLink::tick() {
  stream_.tick();
  if (copying_.any() && is_full_) stream_.touch();
  if (is_awaited_ && stream_.stalled() == patience) node_.host.stir_agent();
}

void BackupLink::add_wishes(Wishes& wishes) {
  const MemberId member = stream_.peer().member;
  wishes.is_copying |=
      copying_.any() && !is_full_ && stream_.lease_end() > node_.host.steady_time() - patience;
  wishes.failed[member] |= is_failing() ? in_sync_ : diverged_;
  if (is_failing() || (candidates_ & diverged_).any()) {
    wishes.needs_new_revision |= was_offered_;
  } else if (!copy_end_ && candidates_.any()) {
    wishes.caught_up[member] |= candidates_;
    was_offered_ = true;
  }
}

}  // namespace tuplegrid::net
