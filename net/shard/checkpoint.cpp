#include "net/shard/checkpoint.h"

#include "engine/change_codec.h"

namespace tuplegrid::net {
namespace {

// Writers' commits queue behind these, so few and small ones are under way at a time.
constexpr std::size_t slice_bytes = std::size_t{256} << 10;
constexpr std::size_t most_under_way = 4;

}  // namespace

Checkpoint::Checkpoint(Ledger& ledger, Scheduler& scheduler)
    : ledger_(ledger),
      scheduler_(scheduler),
      start_{ledger.store().highest_version()},
      written_before_(ledger.written_bytes()) {
  append_outline(ledger_.open_commit().changes, ledger_.store());
  for (const auto& [id, space] : ledger_.store().spaces()) {
    if (!space->schema().definition().options.is_volatile) spaces_.push_back(id);
  }
  scheduler_.later(copying_);
}

void Checkpoint::committed() {
  while (!under_way_.empty() && under_way_.front() <= ledger_.gate().committed())
    under_way_.pop_front();
  // However much the writers add, the copy must gain on them, or the journal would grow for ever.
  const bool is_behind = copied_bytes_ < 3 * (ledger_.written_bytes() - written_before_);
  if (!done_ && (is_behind || under_way_.size() < most_under_way)) scheduler_.later(copying_);
}

void Checkpoint::dropping(engine::SpaceId space) {
  if (!spaces_.empty() && spaces_.back() == space) scan_.reset();
  std::erase(spaces_, space);
}

void Checkpoint::copy_slice() {
  Commit& commit = ledger_.open_commit();
  copied_bytes_ -= commit.changes.size();
  for (Slice slice = scheduler_.slice();
       !done_ && commit.changes.size() < slice_bytes && slice.has_time();) {
    done_ = !copy_step(commit.changes);
  }
  copied_bytes_ += commit.changes.size();
  commit.ends_checkpoint = done_;
  under_way_.push_back(commit.ticket);
  committed();
}

bool Checkpoint::copy_step(engine::Buffer& out) {
  if (spaces_.empty()) return false;
  engine::SpaceStore& space = *ledger_.store().find(spaces_.back());
  if (!scan_) scan_.emplace(space, space.compile({}), start_, engine::Time());
  for (const engine::Stored* stored : scan_->step()) {
    append_entry(out, spaces_.back(), *stored, space.table().extras(*stored));
  }
  if (scan_->done()) {
    scan_.reset();
    spaces_.pop_back();
  }
  return true;
}

}  // namespace tuplegrid::net
