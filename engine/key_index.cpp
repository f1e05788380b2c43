#include "engine/key_index.h"

#include <algorithm>

namespace tuplegrid::engine {

KeyIndex::KeyIndex(RowPool& pool, HashOf hash_of)
    : pool_(pool), hash_of_(std::move(hash_of)), directory_{{new_slots(), 0, 0}}, counts_{0} {}

KeyIndex::Slot* KeyIndex::new_slots() {
  auto* slots = static_cast<Slot*>(pool_.allocate(RowPool::segment_bytes));
  std::fill_n(slots, segment_slots, 0);
  return slots;
}

void KeyIndex::insert(std::uint64_t hash, Stored* stored) {
  while (counts_[segment_of(hash).number] >= segment_slots * 4 / 5) split(segment_of(hash));
  place(hash, slot_for(hash, stored));
}

void KeyIndex::place(std::uint64_t hash, Slot slot) {
  const Segment& segment = segment_of(hash);
  std::size_t at = hash % segment_slots;
  while (segment.slots[at] != 0) at = (at + 1) % segment_slots;
  segment.slots[at] = slot;
  ++counts_[segment.number];
}

std::size_t KeyIndex::position_of(std::uint64_t hash, const Stored* stored) const {
  const Slot* const slots = segment_of(hash).slots;
  std::size_t at = hash % segment_slots;
  while (entry_in(slots[at]) != stored) at = (at + 1) % segment_slots;
  return at;
}

void KeyIndex::replace(std::uint64_t hash, const Stored* old, Stored* stored) {
  segment_of(hash).slots[position_of(hash, old)] = slot_for(hash, stored);
}

void KeyIndex::erase(std::uint64_t hash, const Stored* stored) {
  const Segment& segment = segment_of(hash);
  Slot* const slots = segment.slots;
  std::size_t gap = position_of(hash, stored);
  // Later slots close the gap unless that would put them before their own place.
  for (std::size_t at = (gap + 1) % segment_slots; slots[at] != 0; at = (at + 1) % segment_slots) {
    if ((at - slots[at]) % segment_slots < (at - gap) % segment_slots) continue;
    slots[gap] = slots[at];
    gap = at;
  }
  slots[gap] = 0;
  --counts_[segment.number];
}

void KeyIndex::split(Segment full) {
  const std::size_t stride = std::size_t{1} << full.depth;
  if (stride == directory_.size()) {
    directory_.resize(2 * stride);
    std::copy_n(directory_.data(), stride, directory_.data() + stride);
    counts_.resize(2 * stride);
  }
  ++full.depth;
  const Segment sibling{new_slots(), static_cast<std::uint32_t>(full.number + stride), full.depth};
  for (std::size_t at = full.number; at < directory_.size(); at += stride) {
    directory_[at] = (at & stride) == 0 ? full : sibling;
  }

  std::vector<Slot> moving(full.slots, full.slots + segment_slots);
  std::erase(moving, 0);
  std::fill_n(full.slots, segment_slots, 0);
  counts_[full.number] = 0;
  constexpr std::size_t lookahead = 16;
  for (std::size_t at = 0; at < moving.size(); ++at) {
    if (at + lookahead < moving.size()) prefetch(entry_in(moving[at + lookahead]));
    place(hash_of_(*entry_in(moving[at])), moving[at]);
  }
}

void KeyIndex::shrink() {
  if (directory_.size() == 1) return;
  for (std::size_t at = 1; at < directory_.size(); ++at) {
    if (directory_[at].number == at) pool_.free(directory_[at].slots, RowPool::segment_bytes);
  }
  directory_ = std::vector<Segment>{{directory_[0].slots, 0, 0}};
  counts_ = std::vector<std::uint16_t>{0};
}

}  // namespace tuplegrid::engine
