// A permit is an entry, and holding it is a lock on that entry, which ends with its session.

#include "tuplegrid/patterns/semaphore.h"

#include <fmt/format.h>

#include "patterns/browser_pool.h"
#include "patterns/layout.h"

namespace tuplegrid::patterns {
namespace {

// Up to this capacity a space lies on one shard, which serves its waiters in order.
constexpr std::int64_t max_permits = 65536;

Definition semaphore_definition(std::string_view name, std::int64_t permits) {
  if (permits < 1 || permits > max_permits) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a semaphore has 1 to {} permits, not {}", max_permits, permits));
  }
  return define("semaphore", name, {{"permit", Type::integer, true}}, {"permit"},
                {.capacity = permits});
}

}  // namespace

Semaphore::Semaphore(const Grid& grid, std::string_view name, std::int64_t permits)
    : space_(grid.create(semaphore_definition(name, permits))),
      browsers_(std::make_shared<BrowserPool<Lock>>()) {
  if (space_.get(0)) return;
  transact(grid, [&](Transaction& filling) {
    if (filling.get(space_, 0)) return;
    for (std::int64_t permit = 0; permit < permits; ++permit) {
      filling.put(space_, {{"permit", permit}});
    }
  });
}

std::optional<Permit> Semaphore::acquire(Duration timeout) const {
  std::optional<Lock> lock = browsers_->next({}, [&] { return space_.lock_browser(); }, timeout);
  if (!lock) return std::nullopt;
  return Permit(std::move(*lock));
}

}  // namespace tuplegrid::patterns
