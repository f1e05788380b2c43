#include "net/shard/ledger.h"

namespace tuplegrid::net {

Ledger::Ledger(const engine::PartitionSet& led, engine::Epoch epoch,
               std::unique_ptr<Committer> committer)
    : store_(led, epoch), committer_(std::move(committer)), by_key_(committer_ ? key_buckets : 0) {}

Ticket Ledger::append(const engine::Change& change) {
  committer_->append(change);
  last_ = next_ticket();
  for (const engine::Effect& effect : change.effects)
    by_key_[effect.key.hash() % key_buckets] = last_;
  return last_;
}

}  // namespace tuplegrid::net
