#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "tuplegrid/space.h"

namespace tuplegrid::patterns {

/// A map of a filter's result in this process, which follows each change as its event arrives.
/// Thread-safe, with a thread of its own.
///
/// A read never answers from a map that is known to be behind, as at the start or after a lost
/// connection. It waits up to `patience` for it to catch up, and then throws `unavailable`. If the
/// stream has failed, it throws that error.
class LiveView {
 public:
  explicit LiveView(const Space& space, const Filter& filter = {},
                    Duration patience = std::chrono::seconds(10));
  LiveView(LiveView&& other) noexcept;
  LiveView& operator=(LiveView&& other) noexcept;
  ~LiveView();

  std::optional<Entry> get(KeyView key) const;
  std::size_t size() const;
  /// In no order.
  std::vector<Entry> entries() const;

  /// Whether a read would answer at once.
  bool is_current() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tuplegrid::patterns
