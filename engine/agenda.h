#pragma once

#include <absl/container/btree_set.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/stored.h"

namespace tuplegrid::engine {

/// The entries of one space to which something is going to happen, filed by when or why, so that
/// waiting for it costs nothing.
class Agenda {
 public:
  /// Each entry with extras is added as it is, and removed as it was when added.
  void add(const Stored& stored, const Extras& extras) { file<true>(stored, extras); }
  void remove(const Stored& stored, const Extras& extras) { file<false>(stored, extras); }

  /// The next entry whose delay, or whose life, has ended by then.
  std::optional<RowId> first_due(Time now) const { return first_by(due_, now); }
  std::optional<RowId> first_expired(Time now) const { return first_by(expiring_, now); }
  bool has_expiring() const { return !expiring_.empty(); }

  Time next_time() const { return std::min(time_of(due_), time_of(expiring_)); }

  std::vector<RowId> owned_by(SessionId session) const {
    std::vector<RowId> ids;
    for (auto at = owned_.lower_bound({session, 0}); at != owned_.end() && at->first == session;
         ++at) {
      ids.push_back(at->second);
    }
    return ids;
  }

  std::vector<SessionId> owners() const {
    std::vector<SessionId> sessions;
    for (auto at = owned_.begin(); at != owned_.end();
         at = owned_.upper_bound({at->first, UINT32_MAX})) {
      sessions.push_back(at->first);
    }
    return sessions;
  }

  /// The entries that should have gone to the dead-letter space.
  const absl::btree_set<RowId>& spent() const { return spent_; }

  /// Delayed, and neither locked nor spent.
  std::size_t delayed() const { return delayed_; }

  std::size_t bytes() const { return 24 * (due_.size() + expiring_.size() + owned_.size()); }

 private:
  using Timeline = absl::btree_set<std::pair<Time, RowId>>;

  template <bool Adding>
  void file(const Stored& stored, const Extras& extras) {
    const auto note = [](auto& set, auto item) {
      Adding ? void(set.insert(item)) : void(set.erase(item));
    };
    if (extras.due != Time()) note(due_, std::pair(extras.due, stored.id));
    if (extras.owner != 0) note(owned_, std::pair(extras.owner, stored.id));
    if (stored.locked != 0) return;
    if (extras.expires != Time()) note(expiring_, std::pair(extras.expires, stored.id));
    if (stored.spent != 0) note(spent_, stored.id);
    if (stored.delayed != 0 && stored.spent == 0) Adding ? ++delayed_ : --delayed_;
  }

  static Time time_of(const Timeline& timeline) {
    return timeline.empty() ? never : timeline.begin()->first;
  }
  static std::optional<RowId> first_by(const Timeline& timeline, Time now) {
    return time_of(timeline) <= now ? std::optional(timeline.begin()->second) : std::nullopt;
  }

  Timeline due_;
  Timeline expiring_;
  absl::btree_set<std::pair<SessionId, RowId>> owned_;
  absl::btree_set<RowId> spent_;
  std::size_t delayed_ = 0;
};

}  // namespace tuplegrid::engine
