#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tuplegrid/duration.h"
#include "tuplegrid/error.h"
#include "tuplegrid/lock.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid {

namespace net {
struct Intent;
class OperationBatch;
class SpaceClient;
}  // namespace net

struct PutOptions {
  /// In place of the space's. `forever` is none.
  std::optional<Duration> ttl{};
  /// Until then, TAKE and LOCK browsers pass over the entry and its time to live doesn't run.
  /// Given both, the later counts.
  Duration delay = no_wait;
  std::optional<Timestamp> at{};
  /// Whether the entry is taken when this session ends, unless it is put again.
  bool ephemeral = false;
};

/// An update keeps the entry's delivery count, delay, expiry and owner; a put starts them afresh.
struct Update {
  Tuple set{};
  /// Added to INTEGER and DOUBLE fields. A NULL field counts as 0.
  Tuple add{};
  /// Whether a key with no entry gets one. Not in a bag.
  bool create = false;
};

struct LockOptions {
  Duration timeout = std::chrono::seconds(5);
  /// Whether to wait for the key to have an entry. Otherwise a key with none is locked too.
  bool wait_for_entry = false;
  /// How long the lock lasts unless it is extended. By default, as long as the session.
  std::optional<Duration> lease{};
};

/// What came of one operation of a batch.
struct Result {
  // Written out, since with a defaulted one a vector of results would first be zeroed.
  Result() noexcept {}

  /// Set where the blocking form would have thrown.
  std::optional<Error> error;
  /// The version that the operation wrote, or 0 if it wrote nothing.
  Version version = 0;
  /// The `_id` of what was put into a bag.
  std::int64_t id = 0;
  /// What `get`, `take` or `compare_and_take` found, or what `update` left.
  std::optional<Entry> entry;
  std::optional<Lock> lock;
};

/// Operations on one space that travel together: the batch form and the callback form of each
/// operation by key of Space, which describes them. A batch is not atomic. Writes to one key apply
/// in the order added. Arguments are copied at once, and a bad one shows in its own Result.
/// One thread at a time.
class Batch {
 public:
  explicit Batch(std::shared_ptr<net::SpaceClient> space);
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  ~Batch();

  Batch& put(TupleView tuple, const PutOptions& options = {});
  Batch& put_if_absent(TupleView tuple, const PutOptions& options = {});
  Batch& compare_and_put(Version expected, TupleView tuple, const PutOptions& options = {});
  Batch& compare_and_put(TupleView expected, TupleView tuple, const PutOptions& options = {});
  Batch& update(KeyView key, const Update& update);
  Batch& get(KeyView key, Duration timeout = no_wait);
  Batch& take(KeyView key, Duration timeout = no_wait);
  Batch& compare_and_take(KeyView key, Version expected);
  Batch& compare_and_take(TupleView expected);
  Batch& lock(KeyView key, LockOptions options = {});
  Batch& complete(Lock lock);
  Batch& release(Lock lock, Duration delay = no_wait);
  Batch& fail(Lock lock, std::string_view reason);

  std::size_t size() const;

  /// Runs the operations, and gives a result for each, in order. The batch is then empty.
  std::vector<Result> run();

  /// The same without waiting for the results. `done` runs once, on the grid's callback thread.
  /// Outside a callback, this waits while 64 MiB of earlier batches haven't had theirs.
  void run(std::function<void(std::vector<Result>)> done);

 private:
  Batch& add(const net::Intent& intent);

  std::unique_ptr<net::OperationBatch> operations_;
};

}  // namespace tuplegrid
