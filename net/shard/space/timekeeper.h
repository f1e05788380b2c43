#pragma once

#include "engine/stored.h"
#include "net/shard/scheduler.h"

namespace tuplegrid::net {

class ServedSpace;

/// Ends a space's delays and expires its entries when their times come, in slices. It has one
/// timer, for the earliest.
class Timekeeper {
 public:
  explicit Timekeeper(ServedSpace& space) : space_(space) {}

  /// To be told the earliest time on the space's agenda, whenever that may have changed.
  void expect(engine::Time time) {
    if (time < wakes_at_) wake_at(time);
  }

  /// Does a slice of what is due. False if some expired entry is still there.
  bool catch_up();

 private:
  void wake_at(engine::Time time);
  void on_time();

  ServedSpace& space_;
  engine::Time wakes_at_ = engine::never;
  Job timer_{[this] { on_time(); }};
};

}  // namespace tuplegrid::net
