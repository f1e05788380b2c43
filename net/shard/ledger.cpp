#include "net/shard/ledger.h"

#include <algorithm>

#include "engine/change_codec.h"

namespace tuplegrid::net {

Ledger::Ledger(std::unique_ptr<engine::Store> store, std::unique_ptr<Committer> committer)
    : store_(std::move(store)),
      committer_(std::move(committer)),
      replicator_(committer_ ? committer_->as_replicator() : nullptr),
      by_key_(committer_ ? key_buckets : 0) {}

Ticket Ledger::record(const engine::Change& change, bool kept, Ticket undone_with) {
  if (change.sequence % engine::unrecorded_versions == 0) {
    engine::append_version_mark(open_commit().changes, change.version());
    engine::append_version_mark(open_.irrevocable, change.version());
  }
  if (replicator_ != nullptr) {
    if (kept) keep(change);
    replicator_->record(change);
    cover_keys(change, cover_open_commit());
    return last_;
  }
  if (!kept && !keeps_all_) {
    if (undone_with > gate_.committed() && !failure()) make_undoable(change, undone_with);
    return 0;
  }
  keep(change);
  if (failure()) return append_change(open_.irrevocable, change), 0;
  make_undoable(change, cover_open_commit());
  return last_;
}

Ticket Ledger::write_definition(const engine::Effect& effect) {
  const engine::Change change = engine::Change::at(0, 0, {&effect, 1});
  adopt(change, committer_ != nullptr);
  if (!committer_) return 0;
  append_change(open_.irrevocable, change);
  return definitions_ = cover_open_commit();
}

void Ledger::adopt(const engine::Change& change, bool kept) {
  if (kept) keep(change);
  store_->apply(change);
}

void Ledger::keep(const engine::Change& change) {
  engine::Buffer& changes = open_commit().changes;
  const std::size_t size_before = changes.size();
  append_change(changes, change);
  written_bytes_ += changes.size() - size_before;
}

void Ledger::make_undoable(const engine::Change& change, Ticket ticket) {
  undo_.record(ticket, *store_, change);
  cover_keys(change, ticket);
}

void Ledger::cover_keys(const engine::Change& change, Ticket ticket) {
  for (const engine::Effect& effect : change.effects) {
    Ticket& covering = by_key_[effect.key.hash() % key_buckets];
    covering = std::max(covering, ticket);
  }
}

void Ledger::submit_open_commit() {
  submitted_ = open_.ticket;
  committer_->submit(open_);
  open_.changes.clear();
  open_.irrevocable.clear();
  open_.ends_checkpoint = keeps_all_ = false;
  open_.bundle = 0;
}

void Ledger::committed(Ticket ticket) {
  undo_.confirm(ticket);
  gate_.open_to(ticket);
}

void Ledger::roll_back() {
  undo_.roll_back(*store_);
  std::ranges::fill(by_key_, 0);
  last_ = definitions_;
}

void Ledger::resume() { gate_.resume(); }

}  // namespace tuplegrid::net
