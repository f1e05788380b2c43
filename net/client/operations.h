#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "net/client/held_lock.h"

namespace tuplegrid::net {

/// Runs one operation, and throws its error.
Result run_one(const std::shared_ptr<SpaceClient>& space, const Intent& intent);

/// Sorts operations into a request or more for each shard, and their outcomes back into order.
class OperationBatch {
 public:
  explicit OperationBatch(std::shared_ptr<SpaceClient> space);

  std::size_t size() const { return size_; }

  void add(const Intent& intent);

  /// Adds an intent that lacks only the lock's key and token. If it isn't run, or fails, the lock
  /// is dropped.
  void end_lock(Lock lock, Intent intent);

  std::vector<Result> run();
  void start(std::function<void(std::vector<Result>)> done);

 private:
  struct Item {
    std::uint32_t position;
    engine::PartitionId partition;
    OperationCode code;
  };
  struct Part {
    engine::Buffer body;
    std::vector<Item> items;
  };
  struct Flight;

  struct EndingLock {
    std::size_t position;
    HeldLock* held;
    Lock handle;
  };

  void refuse(const Error& error) { refused_.emplace_back(size_++, error); }
  void settle_locks(std::vector<Result>& results);
  Part& part_for(ShardId shard);
  void prepare_calls();
  std::vector<Result> collect();

  std::shared_ptr<SpaceClient> space_;
  /// A part and its call share an index. Both are kept for their room when the batch is emptied.
  std::vector<Part> parts_;
  std::vector<Call> calls_;
  RoutePointer route_;
  std::size_t parts_used_ = 0;
  std::vector<std::size_t> open_part_;  // For each shard, 1 + the index of its last part, or 0.
  std::vector<std::pair<std::size_t, Error>> refused_;
  std::vector<EndingLock> locks_;
  std::size_t size_ = 0;
  bool may_park_ = false;
};

}  // namespace tuplegrid::net
