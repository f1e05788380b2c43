#include "net/cluster/node/leadership.h"

namespace tuplegrid::net {

using engine::PartitionId;

bool Leadership::adopt() {
  bool is_deposed = false;
  const engine::Time now = node_.host.steady_time();
  engine::for_each_partition(node_.own, [&](PartitionId partition) {
    const Placement& placement = node_.placement(partition);
    const engine::Epoch epoch = placement.primary() == node_.name.member ? placement.epoch : 0;
    if (std::exchange(epochs_[partition], epoch) == epoch) return;
    is_deposed |= leading_[partition] || stopped_[partition];
    for (engine::PartitionSet* set : {&leading_, &stopped_, &drained_}) set->reset(partition);
    waiting_.erase(partition);
    if (epoch != 0)
      waiting_[partition] = placement.failover_epoch == epoch ? now + read_lease : now;
  });
  return is_deposed;
}

void Leadership::advance() {
  const engine::Time now = node_.host.steady_time();
  just_stopped_.reset();
  engine::for_each_partition(leading_, [&](PartitionId partition) {
    const Placement& placement = node_.placement(partition);
    const MemberId successor = placement.target.empty() ? 0 : placement.target[0];
    just_stopped_[partition] =
        successor != node_.name.member && contains(placement.in_sync, successor);
  });
  leading_ &= ~just_stopped_;
  stopped_ |= just_stopped_;
  first_waiting_epoch_ = UINT32_MAX;
  std::erase_if(waiting_, [&](const auto& item) {
    if (item.second > now)
      first_waiting_epoch_ = std::min(first_waiting_epoch_, epochs_[item.first]);
    leading_[item.first] = item.second <= now;
    return item.second <= now;
  });
}

void Leadership::end_drain() {
  draining_ = 0;
  drained_ |= std::exchange(stopped_, {});
}

engine::Time Leadership::wait_end() const {
  engine::Time end = engine::never;
  for (const auto& [partition, time] : waiting_) end = std::min(end, time);
  return end;
}

}  // namespace tuplegrid::net
