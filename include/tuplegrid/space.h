#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tuplegrid/batch.h"
#include "tuplegrid/browser.h"
#include "tuplegrid/definition.h"
#include "tuplegrid/filter.h"
#include "tuplegrid/listener.h"

namespace tuplegrid {

/// A named, typed collection of entries: keyed, or a bag. Cheap to copy, and thread-safe.
///
/// Each operation by key is atomic and linearizable. A write to a locked key waits for
/// `GridOptions::lock_wait`, then throws `locked`. A tuple that doesn't fit the definition throws
/// `invalid_tuple` and changes nothing. An integer fits a DOUBLE field if it is exact there, and
/// text fits a DATE, TIMESTAMP or JSON field if it spells one. A put throws `too_large` past
/// `Grid::max_tuple_bytes`, and `full` if the space or its member has no room.
class Space {
 public:
  explicit Space(std::shared_ptr<net::SpaceClient> client);

  const std::string& name() const;

  /// The definition as the grid has it now.
  Definition definition() const;

  /// Stores the tuple in place of its key's entry; in a bag, as a new entry. Fields that it leaves
  /// out are NULL.
  Version put(TupleView tuple, const PutOptions& options = {}) const;

  /// Puts into a bag, and gives the new entry's `_id`, which is its key.
  std::int64_t add(TupleView tuple, const PutOptions& options = {}) const;

  /// Empty if the key has an entry.
  std::optional<Version> put_if_absent(TupleView tuple, const PutOptions& options = {}) const;

  /// Puts only if the key's entry has this version, or this value. In a bag, `tuple` names its
  /// entry with an `_id` field.
  std::optional<Version> compare_and_put(Version expected, TupleView tuple,
                                         const PutOptions& options = {}) const;
  std::optional<Version> compare_and_put(TupleView expected, TupleView tuple,
                                         const PutOptions& options = {}) const;

  /// Sets some fields and adds to others. Gives the entry as it is then; empty if there is none.
  std::optional<Entry> update(KeyView key, const Update& update) const;

  /// Reads or removes the key's entry, waiting up to `timeout` for there to be one.
  std::optional<Entry> get(KeyView key, Duration timeout = no_wait) const;
  std::optional<Entry> take(KeyView key, Duration timeout = no_wait) const;

  /// Takes only if the entry has this version, or this value (with its `_id`, in a bag).
  std::optional<Entry> compare_and_take(KeyView key, Version expected) const;
  std::optional<Entry> compare_and_take(TupleView expected) const;

  /// Empty if the lock couldn't be had within the timeout.
  std::optional<Lock> lock(KeyView key, LockOptions options = {}) const;

  /// The batch and callback forms of the operations above: `batch().put(a).get(7).run(done)`.
  Batch batch() const;

  /// Throws what `put` would throw for the tuple itself, and stores nothing.
  void check(TupleView tuple) const;

  /// The matching entries, locked and delayed ones included.
  Cursor query(const Filter& filter = {}, const QueryOptions& options = {}) const;
  std::uint64_t count(const Filter& filter = {}) const;

  /// How the filter would be run, for people to read.
  std::string explain(const Filter& filter) const;

  /// Takes the matching entries that aren't locked, and gives their number. Not atomic.
  std::uint64_t clear(const Filter& filter = {}) const;

  /// Reads some matching entry, or takes the oldest on some shard, waiting up to `timeout` for
  /// there to be one. A take with a filter that wasn't used lately costs a pass over its matches.
  std::optional<Entry> get_any(const Filter& filter, Duration timeout = no_wait) const;
  std::optional<Entry> take_any(const Filter& filter, Duration timeout = no_wait) const;

  /// Reads each matching entry. One that is put again comes again, once, as its latest value.
  Browser get_browser(const Filter& filter = {}, const BrowserOptions& options = {}) const;

  /// Removes matching entries. No two callers get the same one. Passes over those that are
  /// locked, delayed, or behind another by `serial_by`.
  Browser take_browser(const Filter& filter = {}, const BrowserOptions& options = {}) const;

  /// Locks matching entries. An entry comes back if its holder doesn't complete it.
  LockBrowser lock_browser(const Filter& filter = {}, const BrowserOptions& options = {}) const;

  /// Follows the filter's result. No change made after these return is missed.
  Listener listen(const Filter& filter, std::function<void(const Event&)> callback,
                  const ListenOptions& options = {}) const;
  EventBrowser event_browser(const Filter& filter = {}, const ListenOptions& options = {}) const;

  /// Has this process, which must have joined the cluster, hold a share of the space's group from
  /// now on. A grid inside one process holds all of it anyway.
  void seed() const;

  /// Waits until at least this many seeders share the space evenly. False after the timeout.
  bool wait_for_seeders(std::size_t count, Duration timeout = forever) const;

 private:
  friend class Transaction;
  std::shared_ptr<net::SpaceClient> client_;
};

}  // namespace tuplegrid
