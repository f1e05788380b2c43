#pragma once

#include <deque>
#include <optional>

#include "engine/ids.h"

namespace tuplegrid::engine {

/// Some of a table's rows, in the order in which they were last used.
class Recency {
 public:
  /// Adds the row as the latest, or moves it there.
  void touch(RowId id) {
    remove(id);
    const RowId place = id + 1;
    if (place >= links_.size()) links_.resize(place + 1, {absent, absent});
    links_[place] = {links_[ends].earlier, ends};
    links_[links_[ends].earlier].later = place;
    links_[ends].earlier = place;
  }

  void remove(RowId id) {
    const RowId place = id + 1;
    if (place >= links_.size() || links_[place].later == absent) return;
    const auto [earlier, later] = links_[place];
    links_[earlier].later = later;
    links_[later].earlier = earlier;
    links_[place] = {absent, absent};
  }

  std::optional<RowId> least_recent() const {
    return links_[ends].later != ends ? std::optional(links_[ends].later - 1) : std::nullopt;
  }

 private:
  // A ring, in which place 0 joins the ends and each row's place is its id plus 1.
  static constexpr RowId ends = 0;
  static constexpr RowId absent = UINT32_MAX;
  struct Links {
    RowId earlier;
    RowId later;
  };

  std::deque<Links> links_{{ends, ends}};
};

}  // namespace tuplegrid::engine
