#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "engine/store.h"

namespace tuplegrid::net {

/// What all the shards of a member hold, and may hold.
struct MemoryBudget {
  std::uint64_t limit_bytes = UINT64_MAX;
  std::atomic<std::uint64_t> used_bytes = 0;
};

/// One shard's view of the budget. It reports in steps, so that shards seldom touch what they
/// share.
class MemoryShare {
 public:
  MemoryShare(std::shared_ptr<MemoryBudget> budget, const engine::Store& store)
      : budget_(std::move(budget)), store_(store) {}

  std::uint64_t limit_bytes() const { return budget_->limit_bytes; }

  void report() {
    constexpr std::int64_t step_bytes = 16 << 10;
    if (std::abs(unreported()) < step_bytes) return;
    budget_->used_bytes += unreported();
    reported_ = store_.bytes();
  }

  bool has_room(std::size_t bytes) {
    report();
    return budget_->used_bytes.load(std::memory_order_relaxed) + unreported() + bytes <=
           limit_bytes();
  }

 private:
  std::int64_t unreported() const { return static_cast<std::int64_t>(store_.bytes() - reported_); }

  std::shared_ptr<MemoryBudget> budget_;
  const engine::Store& store_;
  std::size_t reported_ = 0;
};

}  // namespace tuplegrid::net
