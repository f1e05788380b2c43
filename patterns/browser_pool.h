#pragma once

#include <algorithm>
#include <iterator>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "tuplegrid/browser.h"

namespace tuplegrid::patterns {

/// Keeps the TAKE or LOCK browsers that were used last, so that a repeated call is one request and
/// compiles no filter. A browser serves one thread at a time, so each caller borrows its own.
template <class Item>
class BrowserPool {
 public:
  struct Kept {
    std::string identity;
    BasicBrowser<Item> browser;
  };
  /// One browser, or none.
  using Loan = std::list<Kept>;

  Loan borrow(std::string_view identity) {
    Loan own;
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(idle_, identity, &Kept::identity);
    if (found != idle_.end()) own.splice(own.begin(), idle_, found);
    return own;
  }

  /// `open` gives a browser for `identity` if none is idle.
  template <class Open>
  std::optional<Item> next(std::string_view identity, const Open& open, Duration timeout) {
    return next(borrow(identity), identity, open, timeout);
  }

  template <class Open>
  std::optional<Item> next(Loan own, std::string_view identity, const Open& open,
                           Duration timeout) {
    if (own.empty()) own.push_back({std::string(identity), open()});
    std::optional<Item> item = own.front().browser.next(timeout);
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), own);
    // The surplus browser closes with `own`, outside the mutex.
    if (idle_.size() > max_idle) own.splice(own.begin(), idle_, std::prev(idle_.end()));
    return item;
  }

 private:
  // Each costs its shard a list of the entries that it matches.
  static constexpr std::size_t max_idle = 16;

  std::mutex mutex_;
  std::list<Kept> idle_;
};

}  // namespace tuplegrid::patterns
