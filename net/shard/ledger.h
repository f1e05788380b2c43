#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/store.h"
#include "net/shard/gate.h"

namespace tuplegrid::net {

/// The one way from a decision to a change: it numbers the change, gives it to the committer,
/// applies it, and knows which commit a reply must wait for. Without a committer, none.
class Ledger {
 public:
  Ledger(const engine::PartitionSet& led, engine::Epoch epoch,
         std::unique_ptr<Committer> committer);

  const engine::Store& store() const { return store_; }
  Gate& gate() { return gate_; }

  struct Written {
    Version version;
    Ticket ticket;
  };

  /// Only a change that is `kept` goes to the committer.
  Written write(engine::PartitionId partition, engine::Origin origin,
                std::span<const engine::Effect> effects, bool kept) {
    engine::Change change = store_.next_change(partition, origin);
    change.effects = effects;
    const Ticket ticket = kept && committer_ ? append(change) : 0;
    store_.apply(change);
    return {change.version(), ticket};
  }

  /// Covers every write to the key, and seldom one to another.
  Ticket ticket_of(const engine::KeyRef& key) const {
    return by_key_.empty() ? 0 : by_key_[key.hash() % key_buckets];
  }

  /// Covers every write so far.
  Ticket last_ticket() const { return last_; }

  /// Will cover the next change that is kept.
  Ticket next_ticket() const { return committer_ ? handed_over_ + 1 : 0; }

  /// Hands the changes written since the last call over as one commit.
  void commit() {
    if (last_ > handed_over_) committer_->commit(handed_over_ = last_);
  }

 private:
  static constexpr std::size_t key_buckets = 8192;

  Ticket append(const engine::Change& change);

  engine::Store store_;
  std::unique_ptr<Committer> committer_;
  Gate gate_;
  Ticket last_ = 0;
  Ticket handed_over_ = 0;
  std::vector<Ticket> by_key_;
};

}  // namespace tuplegrid::net
