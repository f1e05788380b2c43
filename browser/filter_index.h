#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/filter/predicate.h"
#include "tuplegrid/error.h"

namespace tuplegrid::browser {

/// What follows a filter. The index only keeps pointers to them.
class Subscriber;

/// Finds the subscribers whose filters a write concerns, without visiting the others.
class FilterIndex {
 public:
  /// Keeps a subscriber in the index, which must outlive it. Ending one takes constant or
  /// logarithmic time, however many share its filter.
  class Subscription {
   public:
    Subscription() = default;
    Subscription(Subscription&& other) noexcept;
    Subscription& operator=(Subscription&& other) noexcept;
    ~Subscription();
  };

  struct Match {
    Subscriber* subscriber;
    bool before;  ///< The old row matches.
    bool after;   ///< The new row matches.
    /// Set if the filter failed on either row. It lasts until the next `find`.
    const Error* failure;
  };

  FilterIndex();
  ~FilterIndex();

  [[nodiscard]] Subscription subscribe(std::shared_ptr<const engine::Predicate> predicate,
                                       Subscriber* subscriber);

  bool empty() const;

  /// Starts to load what `find` will need for this row.
  void prefetch(engine::Row row) const;

  /// Appends one Match for each subscriber whose filter matches, or fails on, either row. Either
  /// row may be none, and both may be the same. Doesn't throw.
  void find(engine::Row before, engine::Row after, std::vector<Match>& matches);
};

}  // namespace tuplegrid::browser
