#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/store.h"
#include "engine/undo_log.h"
#include "net/shard/gate.h"
#include "net/shard/replicator.h"

namespace tuplegrid::net {

/// The one way from a decision to a change: it numbers the change, adds it to the open commit,
/// applies it, and knows which commit a reply must wait for. Without a committer, none.
class Ledger {
 public:
  Ledger(std::unique_ptr<engine::Store> store, std::unique_ptr<Committer> committer);

  const engine::Store& store() const { return *store_; }
  engine::Store& store() { return *store_; }
  Gate& gate() { return gate_; }

  /// Null unless the shard is of a cluster.
  Replicator* replicator() const { return replicator_; }

  /// Sends a reply through the gate.
  void send(Ticket needed, ReplySink& sink, const Reply& reply) {
    if (replicator_ != nullptr) needed = std::max(needed, replicator_->confirmation());
    gate_.send(needed, sink, reply);
  }

  bool build_indexes(engine::SpaceId id) { return store_->build_indexes(id); }

  struct Written {
    Version version;
    Ticket ticket;
  };

  /// Only a change that is `kept` is committed. While there is a `failure`, no change may be kept
  /// but for the end of a lock or of an entry's life. Any other change is undone
  /// if the commit `undone_with` fails.
  Written write(engine::PartitionId partition, engine::Origin origin,
                std::span<const engine::Effect> effects, bool kept, Ticket undone_with = 0) {
    engine::Change change = store_->next_change(partition, origin);
    change.effects = effects;
    const Ticket ticket = committer_ ? record(change, kept, undone_with) : 0;
    store_->apply(change);
    return {change.version(), ticket};
  }

  /// Each shard records a definition for itself.
  Ticket write_definition(const engine::Effect& effect);

  /// Applies a change that isn't this shard's to number or to replicate.
  void adopt(const engine::Change& change, bool kept);

  /// Gives the ticket of the open commit, which `last_ticket` covers from now on.
  Ticket cover_open_commit() { return last_ = open_commit().ticket; }

  /// Covers every write to the key, and seldom one to another.
  Ticket ticket_of(const engine::KeyRef& key) const {
    return by_key_.empty() ? 0 : by_key_[key.hash() % key_buckets];
  }

  /// Covers every definition so far, and every write so far.
  Ticket definitions_ticket() const { return definitions_; }
  Ticket last_ticket() const { return last_; }

  /// Will cover the next change that is kept.
  Ticket next_ticket() const { return committer_ ? submitted_ + 1 : 0; }

  /// The size of all the changes that were kept.
  std::uint64_t written_bytes() const { return written_bytes_; }

  /// For what goes into the journal without being a new change.
  Commit& open_commit() { return open_.ticket = next_ticket(), open_; }

  /// Makes the open commit part of a transaction's (see `Commit::bundle`). All its changes are then
  /// kept, so that they can all be undone.
  void begin_bundle(int bundle) {
    if (!committer_ || failure()) return;
    open_commit().bundle = bundle;
    last_ = open_.ticket;
    keeps_all_ = true;
  }

  /// Hands the open commit over, if there is one.
  void submit() {
    if (open_.ticket > submitted_) submit_open_commit();
  }

  void committed(Ticket ticket);

  /// Set from `roll_back` to `resume`.
  const std::optional<Error>& failure() const { return gate_.failure(); }

  /// Why durable spaces take no writes for now, or null. In a cluster that needs no `roll_back`.
  const Error* write_failure() const {
    const std::optional<Error>& why = replicator_ != nullptr ? refusal_ : failure();
    return why ? &*why : nullptr;
  }

  /// The same, or that the member of a cluster has no folder to keep them in.
  const Error* durable_write_failure() const {
    return lack_of_folder_ ? &*lack_of_folder_ : write_failure();
  }
  void do_without_folder() {
    lack_of_folder_.emplace(ErrorCode::unavailable,
                            "a durable space's partition is on a member without a data folder");
  }

  void refuse_writes(std::optional<Error> why) { refusal_ = std::move(why); }

  /// Undoes what isn't committed. The gate must have been told to `fail`.
  void roll_back();
  void resume();

 private:
  static constexpr std::size_t key_buckets = 8192;

  Ticket record(const engine::Change& change, bool kept, Ticket undone_with);
  void make_undoable(const engine::Change& change, Ticket ticket);
  void keep(const engine::Change& change);
  void cover_keys(const engine::Change& change, Ticket ticket);
  void submit_open_commit();

  std::unique_ptr<engine::Store> store_;
  std::unique_ptr<Committer> committer_;
  Replicator* replicator_;
  std::optional<Error> refusal_;
  std::optional<Error> lack_of_folder_;
  Gate gate_;
  engine::UndoLog undo_;
  Commit open_;
  bool keeps_all_ = false;
  std::uint64_t written_bytes_ = 0;
  Ticket last_ = 0;
  Ticket definitions_ = 0;
  Ticket submitted_ = 0;
  std::vector<Ticket> by_key_;
};

}  // namespace tuplegrid::net
