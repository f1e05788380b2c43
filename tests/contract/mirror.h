#pragma once

#include "tests/contract/contract.h"

namespace tuplegrid::test {

/// The map that a stream's events build, for a space whose key is `id`. An event that can't follow
/// from those before it throws: a version that repeats or goes back, a wrong `old`, a gap.
class Mirror {
 public:
  /// A conflated stream may skip changes.
  explicit Mirror(bool conflated = false) : conflated_(conflated) {}

  void apply(const Event& event);

  /// Applies events until the map equals the filter's result. Writes must have stopped.
  testing::AssertionResult catches_up(EventBrowser& events, const Space& space,
                                      const Filter& filter = {});
  testing::AssertionResult catches_up(const Mailbox<Event>& events, const Space& space,
                                      const Filter& filter = {});

  int resets() const { return resets_; }
  int outages() const { return outages_; }
  int changes() const { return changes_; }

 private:
  testing::AssertionResult reaches(const std::vector<Entry>& result,
                                   const std::function<std::optional<Event>()>& next);
  bool holds(const Entry& entry) const;
  void check_follows(const Event& event, const Entry* held) const;

  bool conflated_;
  bool synced_ = false;
  bool stale_ = false;
  int resets_ = 0;
  int outages_ = 0;
  int changes_ = 0;
  std::map<Id, Entry> entries_;
  std::map<Id, Version> versions_;
};

}  // namespace tuplegrid::test
