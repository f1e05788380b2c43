#pragma once

// What lies behind a Python browser: any kind of browser, or a cursor. It holds what it has fetched
// until Python has it, so that an interrupted call can give it back.

#include <deque>
#include <variant>

#include "python/reservation.h"

namespace tuplegrid::python {

struct Source {
  using Items = std::deque<std::variant<Entry, Redeemed, Lock, Event>>;

  /// Adds about `limit` items, and waits while it has none. Gives false once no more can come.
  std::function<bool(Items&, std::size_t limit, Duration timeout)> fetch;
  /// Wakes a `fetch`. Any thread.
  std::function<void()> close = [] {};
  Duration timeout = forever;
  /// Set if fetching removes entries.
  std::unique_ptr<Reservation> reservation{};
  Items held{};

  bool has_reserved() const { return reservation && reservation->is_held(); }

  /// As `fetch` into `held`, but what comes to a TAKE during the wait is only reserved, and is
  /// taken by the next call.
  bool fetch_or_reserve(std::size_t limit, Duration wait) {
    if (has_reserved()) {
      if (auto entry = reservation->redeem()) held.emplace_back(Redeemed{std::move(*entry)});
      return true;
    }
    if (!reservation || wait == no_wait) return fetch(held, limit, wait);
    const bool goes_on = fetch(held, limit, no_wait);
    if (!goes_on || !held.empty()) return goes_on;
    if (reservation->is_open()) {
      reservation->wait(wait);
      return true;
    }
    // With time scope NEW, it won't see what comes while it opens.
    reservation->open();
    return fetch_or_reserve(limit, wait);
  }

  /// Undoes takes and locks. What was only read stays for the next call.
  void give_back() {
    if (reservation) reservation->cancel();
    for (auto& item : held) {
      if (auto* lock = std::get_if<Lock>(&item)) {
        hand_back(std::move(*lock));
      } else if (const auto* redeemed = std::get_if<Redeemed>(&item)) {
        put_back(reservation->space(), redeemed->entry);
      } else if (reservation) {
        put_back(reservation->space(), std::get<Entry>(item));
      } else {
        return;
      }
    }
    held.clear();
  }
};

template <class Item>
Source source_of(BasicBrowser<Item> browser, const BrowserOptions& options) {
  const auto shared = std::make_shared<BasicBrowser<Item>>(std::move(browser));
  const bool waits = options.scope != TimeScope::snapshot;
  return {[shared, waits](Source::Items& items, std::size_t limit, Duration timeout) {
            std::ranges::move(shared->next_batch(limit, timeout), std::back_inserter(items));
            return waits || !items.empty();
          },
          [shared] { shared->close(); }, options.timeout};
}

inline Source source_of(EventBrowser browser, const ListenOptions& options) {
  const auto shared = std::make_shared<EventBrowser>(std::move(browser));
  const bool ends = options.scope == TimeScope::snapshot;
  return {[shared, ends, is_synced = false](Source::Items& items, std::size_t limit,
                                            Duration timeout) mutable {
            for (Event& event : shared->next_batch(limit, timeout)) {
              is_synced = event.kind == EventKind::synced;
              items.emplace_back(std::move(event));
            }
            return !(ends && is_synced);
          },
          [shared] { shared->close(); }, options.timeout};
}

inline Source source_of(Cursor cursor) {
  // Beside a busy thread, getting the GIL back takes milliseconds, so it is seldom given up.
  static constexpr std::size_t page_size = 256;
  return {[shared = std::make_shared<Cursor>(std::move(cursor))](Source::Items& items,
                                                                 std::size_t limit, Duration) {
    while (items.size() < std::max(limit, page_size)) {
      std::optional<Entry> entry = shared->next();
      if (!entry) return false;
      items.emplace_back(std::move(*entry));
    }
    return true;
  }};
}

}  // namespace tuplegrid::python
