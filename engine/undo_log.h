#pragma once

#include <cstdint>
#include <deque>

#include "engine/store.h"

namespace tuplegrid::engine {

/// The changes that would take a store back to its last commit. Definitions and locks aren't taken
/// back: a dropped space's data is gone, and every lock that an undone change touched ends.
class UndoLog {
 public:
  /// Notes how to undo a change, before it is applied. The commits of one space's changes must
  /// never fall.
  void record(std::uint64_t commit, const Store& store, const Change& change);

  /// Forgets this commit and the earlier ones.
  void confirm(std::uint64_t commit);

  void roll_back(Store& store);

 private:
  struct Commit {
    std::uint64_t number;
    Buffer inverses;
  };

  std::deque<Commit> commits_;
  Buffer spare_;
};

}  // namespace tuplegrid::engine
