#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "tuplegrid/lock.h"

namespace tuplegrid::http {

/// The handles of the locks that HTTP clients hold, by name. The grid ends a lock when its lease
/// runs out; this only forgets the handle some time after. Thread-safe, and calls may block.
class HeldLocks {
 public:
  std::string keep(Lock lock, Duration lease);

  /// Both throw `lock_lost` for a name that isn't known. If `step` throws, the name stays.
  void end(const std::string& name, const std::function<void(Lock&)>& step);
  void extend(const std::string& name, Duration lease);

 private:
  using Clock = std::chrono::steady_clock;
  struct Held {
    Lock lock;
    Clock::time_point lease_end;
    std::mutex in_use{};
  };

  std::shared_ptr<Held> find(const std::string& name);
  std::shared_ptr<Held> forget(const std::string& name);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Held>> by_name_;
  std::set<std::pair<Clock::time_point, std::string>> by_lease_end_;
};

}  // namespace tuplegrid::http
