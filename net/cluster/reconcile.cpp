#include "net/cluster/reconcile.h"

#include "net/cluster/planner.h"

namespace tuplegrid::net {
namespace {

using engine::PartitionId;
using Fate = Outlook::Fate;

Holder holder_of(const MemberRecord& member, std::string_view group) {
  return {member.data_for(group), member.address, member.host, member.shards, member.has_folder};
}

bool has(const std::map<MemberId, engine::PartitionSet>& sets, MemberId member,
         PartitionId partition) {
  const auto found = sets.find(member);
  return found != sets.end() && found->second[partition];
}

class Reconciler {
 public:
  Reconciler(PartitionTable& table, const Outlook& outlook, const Wishes& wishes)
      : table_(table),
        outlook_(outlook),
        wishes_(wishes),
        self_(outlook.self.id),
        data_(outlook.self.data_for(outlook.group)),
        is_durable_(outlook.topology.catalog->has_durable_spaces(outlook.group)),
        next_epoch_(table.epoch + 1),
        next_era_(table.era + 1),
        next_version_epoch_(
            std::max(table.version_epoch + 1, engine::epoch_above(wishes.highest_version))) {}

  void run() {
    if (choose_seeders()) plan(table_);
    for (PartitionId partition = 0; partition < engine::partition_count; ++partition) {
      Placement& placement = table_.placements[partition];
      if (placement.primary() == self_) {
        tend(placement, partition);
      } else if (!placement.in_sync.empty() && is_gone(placement.primary())) {
        succeed(placement);
      } else if (placement.in_sync.empty() && !placement.target.empty() &&
                 placement.target[0] == self_) {
        claim(placement);
      }
    }
    forget_idle_holders();
  }

  void vacate(Placement& placement) {
    placement.in_sync.clear();
    placement.failover_epoch = placement.epoch = table_.epoch = next_epoch_;
  }

 private:
  Fate fate(MemberId member) {
    const auto [known, is_new] = fates_.try_emplace(member);
    if (is_new) known->second = outlook_.fate(member, table_.holders.at(member));
    return known->second;
  }
  bool is_gone(MemberId member) {
    return fate(member) == Fate::ended || (fate(member) == Fate::absent && outlook_.trusts_absence);
  }

  void add_holder(const MemberRecord& member) {
    table_.holders.try_emplace(member.id, holder_of(member, outlook_.group));
  }

  // True if they have changed.
  bool choose_seeders() {
    const MemberRecords& members = outlook_.topology.members;
    for (const auto& [id, member] : members) {
      if (member.data_for(outlook_.group) != 0) add_holder(member);
    }
    bool changed = false;
    for (auto& [id, holder] : table_.holders) {
      const MemberRecord* const owner = outlook_.owner_of(holder.data);
      const bool seeds = owner == nullptr ? holder.is_seeder && !outlook_.trusts_absence
                                          : owner->id == id && !owner->is_leaving &&
                                                (owner->has_folder || !is_durable_);
      if (holder.is_seeder && owner != nullptr && owner->id != id) pass_share(id, owner->id);
      changed |= std::exchange(holder.is_seeder, seeds) != seeds;
    }
    return changed;
  }

  // A member that has restarted keeps its place in the plan.
  void pass_share(MemberId from, MemberId to) {
    for (Placement& placement : table_.placements) {
      if (!contains(placement.target, from)) continue;
      std::ranges::replace(placement.target, from, to);
      ++placement.plan;
    }
  }

  void tend(Placement& placement, PartitionId partition) {
    MemberIds& in_sync = placement.in_sync;
    const MemberIds& target = placement.target;
    const auto drop_backups = [&](auto is_dropped) {
      in_sync.erase(std::remove_if(in_sync.begin() + 1, in_sync.end(), is_dropped), in_sync.end());
    };
    for (const MemberId member : target) {
      if (has(wishes_.caught_up, member, partition) && !contains(in_sync, member))
        in_sync.push_back(member);
    }
    drop_backups(
        [&](MemberId backup) { return is_gone(backup) || has(wishes_.failed, backup, partition); });
    if (!target.empty() &&
        std::ranges::all_of(target, [&](MemberId one) { return contains(in_sync, one); }))
      drop_backups([&](MemberId backup) { return !contains(target, backup); });

    if (wishes_.drained[partition]) {
      // If the successor has dropped out meanwhile, the primary hands over to itself.
      if (!target.empty() && contains(in_sync, target[0]))
        std::iter_swap(in_sync.begin(), std::ranges::find(in_sync, target[0]));
      placement.epoch = table_.epoch = next_epoch_;
    } else if (outlook_.self.is_leaving && !outlook_.self.has_folder && target.empty() &&
               in_sync.size() == 1) {
      vacate(placement);
    }
  }

  void succeed(Placement& placement) {
    MemberIds others;
    if (contains(placement.in_sync, self_)) {
      std::ranges::copy_if(placement.in_sync, std::back_inserter(others),
                           [&](MemberId one) { return one != self_ && !is_gone(one); });
      return take_over(placement, others);
    }
    if (!is_durable_ &&
        std::ranges::all_of(placement.in_sync, [&](MemberId one) { return is_lost_for_good(one); }))
      return vacate(placement);

    // This member has restarted with its folder. It yields to a copy that stayed up, and gives
    // those that are restarting too the time to return.
    if (table_.in_sync_with(data_, placement) == 0) return;
    for (const MemberId member : placement.in_sync) {
      const MemberRecord* const owner = outlook_.owner_of(table_.holders.at(member).data);
      if (fate(member) == Fate::up || (owner == nullptr && !outlook_.trusts_absence)) return;
      if (owner != nullptr && owner->id != member && owner->id != self_)
        others.push_back(owner->id);
    }
    take_over(placement, others);
    table_.era = next_era_;
  }

  bool is_lost_for_good(MemberId member) {
    return !table_.holders.at(member).has_folder && fate(member) == Fate::ended &&
           !outlook_.topology.members.contains(member);
  }

  void claim(Placement& placement) {
    const bool was_led = placement.epoch != 0;
    take_over(placement, {});
    if (was_led) table_.era = next_era_;
    if (!was_led) placement.failover_epoch = 0;
  }

  void take_over(Placement& placement, const MemberIds& backups) {
    placement.in_sync = backups;
    placement.in_sync.insert(placement.in_sync.begin(), self_);
    placement.failover_epoch = placement.epoch = table_.epoch = next_epoch_;
    table_.version_epoch = next_version_epoch_;
  }

  void forget_idle_holders() {
    std::erase_if(table_.holders, [&](const auto& item) {
      return !item.second.is_seeder &&
             std::ranges::none_of(table_.placements, [&](const Placement& one) {
               return contains(one.in_sync, item.first);
             });
    });
  }

  PartitionTable& table_;
  const Outlook& outlook_;
  const Wishes& wishes_;
  MemberId self_;
  DataId data_;
  bool is_durable_;
  engine::Epoch next_epoch_;
  std::uint64_t next_era_;
  engine::Epoch next_version_epoch_;
  std::map<MemberId, Fate> fates_;
};

}  // namespace

const MemberRecord* Outlook::owner_of(DataId data) const {
  for (const auto& [id, member] : topology.members) {
    if (member.data_for(group) == data) return &member;
  }
  return nullptr;
}

Fate Outlook::fate(MemberId member, const Holder& holder) const {
  if (member == self.id) return Fate::up;
  if (refusing.contains(member)) return Fate::ended;
  if (topology.members.contains(member)) return Fate::up;
  const bool is_replaced = std::ranges::any_of(topology.members, [&](const auto& item) {
    return item.second.address == holder.address || item.second.data_for(group) == holder.data;
  });
  return is_replaced ? Fate::ended : Fate::absent;
}

void reconcile(PartitionTable& table, const Outlook& outlook, const Wishes& wishes) {
  Reconciler(table, outlook, wishes).run();
}

std::size_t accept_loss(PartitionTable& table, const Outlook& outlook) {
  const Wishes none;
  Reconciler reconciler(table, outlook, none);
  const auto runs = [&](MemberId member) {
    const MemberRecord* const owner = outlook.owner_of(table.holders.at(member).data);
    return owner != nullptr && !outlook.refusing.contains(owner->id);
  };
  std::size_t count = 0;
  for (Placement& placement : table.placements) {
    if (placement.in_sync.empty() || std::ranges::any_of(placement.in_sync, runs)) continue;
    reconciler.vacate(placement);
    ++count;
  }
  return count;
}

GroupStatus status_of(const PartitionTable& table, const Outlook& outlook) {
  GroupStatus status{outlook.group, table.backups};
  std::set<MemberId> up;
  for (const auto& [member, holder] : table.holders) {
    if (outlook.fate(member, holder) != Fate::up) continue;
    up.insert(member);
    status.seeders += holder.is_seeder ? 1 : 0;
  }
  for (const Placement& placement : table.placements) {
    if (!up.contains(placement.primary())) {
      ++status.unavailable;
      continue;
    }
    const auto copies =
        std::ranges::count_if(placement.in_sync, [&](MemberId one) { return up.contains(one); });
    status.without_backup += copies < 2 ? 1 : 0;
    status.in_transfer += placement.is_settled() || placement.target.empty() ? 0 : 1;
  }
  return status;
}

}  // namespace tuplegrid::net
