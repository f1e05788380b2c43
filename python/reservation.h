#pragma once

// A take can't be undone exactly, and a lock can. So where a take must wait and may be interrupted,
// it waits for a lock on its entry, and completes that once no interruption has come.

#include <mutex>

#include "python/records.h"
#include "python/waiting.h"

namespace tuplegrid::python {

/// Takes the locked entry. Empty if the lock was lost, in which case the entry has stayed.
inline std::optional<Entry> take_locked(Lock lock) {
  try {
    lock.complete();
    return lock.entry();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::lock_lost) return std::nullopt;
    hand_back(std::move(lock));
    throw;
  }
}

/// An entry that was taken by way of a LOCK browser, whose delivery isn't the caller's concern.
struct Redeemed {
  Entry entry;
};

inline py::object to_python(const Redeemed& taken) {
  return to_python(taken.entry, taken.entry.deliveries() - 1);
}

/// Waits on behalf of a TAKE browser. One thread at a time, except for `close`.
class Reservation {
 public:
  Reservation(Space space, Filter filter, BrowserOptions options)
      : space_(std::move(space)), filter_(std::move(filter)), options_(std::move(options)) {
    options_.lease.reset();
  }

  const Space& space() const { return space_; }
  bool is_open() const { return browser_.has_value(); }
  bool is_held() const { return lock_.has_value(); }

  void open() {
    LockBrowser opened = space_.lock_browser(filter_, options_);
    const std::lock_guard guard(mutex_);
    browser_ = std::move(opened);
  }

  void wait(Duration timeout) {
    if (browser_) lock_ = browser_->next(timeout);
  }

  std::optional<Entry> redeem() {
    std::optional<Lock> lock = std::exchange(lock_, std::nullopt);
    return lock ? take_locked(std::move(*lock)) : std::nullopt;
  }

  void cancel() {
    if (std::optional<Lock> lock = std::exchange(lock_, std::nullopt)) hand_back(std::move(*lock));
  }

  void close() {
    const std::lock_guard guard(mutex_);
    if (browser_) browser_->close();
  }

 private:
  Space space_;
  Filter filter_;
  BrowserOptions options_;
  std::mutex mutex_;
  std::optional<LockBrowser> browser_;
  std::optional<Lock> lock_;
};

}  // namespace tuplegrid::python
