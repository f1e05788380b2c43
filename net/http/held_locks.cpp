#include "net/http/held_locks.h"

#include <vector>

#include "net/http/token.h"
#include "tuplegrid/error.h"

namespace tuplegrid::http {

std::string HeldLocks::keep(Lock lock, Duration lease) {
  std::string name = random_token();
  const Clock::time_point now = Clock::now();
  // Dropping a handle calls the grid, so these outlast the guard.
  std::vector<std::shared_ptr<Held>> lapsed;
  const std::lock_guard guard(mutex_);
  // Two go for each that comes, so that no call pays for a whole crowd.
  while (lapsed.size() < 2 && !by_lease_end_.empty() && by_lease_end_.begin()->first < now) {
    lapsed.push_back(forget(std::string(by_lease_end_.begin()->second)));
  }
  by_name_.emplace(name, new Held{std::move(lock), now + lease});
  by_lease_end_.emplace(now + lease, name);
  return name;
}

void HeldLocks::end(const std::string& name, const std::function<void(Lock&)>& step) {
  const std::shared_ptr<Held> held = find(name);
  const std::lock_guard use(held->in_use);
  step(held->lock);
  const std::lock_guard guard(mutex_);
  forget(name);
}

void HeldLocks::extend(const std::string& name, Duration lease) {
  const std::shared_ptr<Held> held = find(name);
  const std::lock_guard use(held->in_use);
  held->lock.extend(lease);
  const std::lock_guard guard(mutex_);
  forget(name);
  held->lease_end = Clock::now() + lease;
  by_name_.emplace(name, held);
  by_lease_end_.emplace(held->lease_end, name);
}

std::shared_ptr<HeldLocks::Held> HeldLocks::find(const std::string& name) {
  const std::lock_guard guard(mutex_);
  const auto found = by_name_.find(name);
  if (found != by_name_.end()) return found->second;
  throw Error(ErrorCode::lock_lost, "the lock has ended, or is of another server or user");
}

std::shared_ptr<HeldLocks::Held> HeldLocks::forget(const std::string& name) {
  const auto node = by_name_.extract(name);
  if (node.empty()) return nullptr;
  by_lease_end_.erase({node.mapped()->lease_end, name});
  return node.mapped();
}

}  // namespace tuplegrid::http
