#include "net/shard/ledger.h"

#include <algorithm>

#include "engine/change_codec.h"

namespace tuplegrid::net {

Ledger::Ledger(std::unique_ptr<engine::Store> store, std::unique_ptr<Committer> committer)
    : store_(std::move(store)),
      committer_(std::move(committer)),
      by_key_(committer_ ? key_buckets : 0) {}

Ticket Ledger::record(const engine::Change& change, bool kept, Ticket undone_with) {
  if (change.sequence % engine::unrecorded_versions == 0) {
    engine::append_version_mark(open_commit().changes, change.version());
    engine::append_version_mark(open_.irrevocable, change.version());
  }
  const bool defines = change.effects.front().kind >= engine::EffectKind::define;
  if (!kept && !keeps_all_) {
    if (undone_with > gate_.committed() && !failure()) make_undoable(change, undone_with);
    return 0;
  }
  engine::Buffer& changes = open_commit().changes;
  const std::size_t size_before = changes.size();
  append_change(changes, change);
  written_bytes_ += changes.size() - size_before;
  if (defines || failure()) append_change(open_.irrevocable, change);
  if (failure() && !defines) return 0;
  last_ = open_.ticket;
  if (defines) return definitions_ = last_;
  make_undoable(change, last_);
  return last_;
}

void Ledger::make_undoable(const engine::Change& change, Ticket ticket) {
  undo_.record(ticket, *store_, change);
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
