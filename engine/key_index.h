#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/row_pool.h"
#include "engine/stored.h"

namespace tuplegrid::engine {

/// Finds an entry by its key's hash, in one cache miss and about 12 bytes an entry.
///
/// It is an extendible hash table. The hash's high half picks a segment, and a full segment splits
/// by itself, so growth never stalls. Within a segment, probing is linear. A slot holds the entry's
/// address and the hash's low bits, which say where it belongs and turn most other keys away.
class KeyIndex {
 public:
  using HashOf = std::function<std::uint64_t(const Stored&)>;

  KeyIndex(RowPool& pool, HashOf hash_of);

  template <class HasKey>
  Stored* find(std::uint64_t hash, HasKey has_key) const {
    const Slot* const slots = segment_of(hash).slots;
    for (std::size_t at = hash % segment_slots; slots[at] != 0; at = (at + 1) % segment_slots) {
      if (((slots[at] ^ hash) & tag_mask) != 0) continue;
      Stored* const stored = entry_in(slots[at]);
      if (has_key(*stored)) return stored;
    }
    return nullptr;
  }

  void prefetch_slot(std::uint64_t hash) const {
    prefetch(&segment_of(hash).slots[hash % segment_slots]);
  }

  /// The key must not be there.
  void insert(std::uint64_t hash, Stored* stored);
  void replace(std::uint64_t hash, const Stored* old, Stored* stored);
  void erase(std::uint64_t hash, const Stored* stored);

  /// Gives back the room of an index that has become empty.
  void shrink();

 private:
  using Slot = std::uint64_t;
  static constexpr std::size_t segment_slots = RowPool::segment_bytes / sizeof(Slot);
  // An address has 48 bits, and the low 4 are zero.
  static constexpr unsigned tag_bits = 20;
  static constexpr Slot tag_mask = (Slot{1} << tag_bits) - 1;

  struct Segment {
    Slot* slots;
    std::uint32_t number;  // Its place in `counts_`, and its lowest place in `directory_`.
    std::uint32_t depth;   // How many bits of the hash its keys share.
  };

  static Stored* entry_in(Slot slot) {
    return reinterpret_cast<Stored*>(slot >> tag_bits << 4);  // NOLINT(performance-no-int-to-ptr)
  }
  static Slot slot_for(std::uint64_t hash, const Stored* stored) {
    return reinterpret_cast<std::uintptr_t>(stored) >> 4 << tag_bits | (hash & tag_mask);
  }
  const Segment& segment_of(std::uint64_t hash) const {
    return directory_[(hash >> 32) & (directory_.size() - 1)];
  }

  Slot* new_slots();
  void place(std::uint64_t hash, Slot slot);
  std::size_t position_of(std::uint64_t hash, const Stored* stored) const;
  void split(Segment full);

  RowPool& pool_;
  HashOf hash_of_;
  std::vector<Segment> directory_;
  std::vector<std::uint16_t> counts_;
};

}  // namespace tuplegrid::engine
