#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/shard/space/key_executor.h"

namespace tuplegrid::net {

/// Says which callers something is about.
using CallerTest = std::function<bool(const Caller&)>;

/// Runs a space's `operate` requests. An operation that has to wait is parked under its key, in
/// order of arrival, and is tried again after each write to that key; the rest of its request is
/// answered meanwhile.
class KeyRequests {
 public:
  KeyRequests(ServedSpace& space, LockKeeper& locks) : space_(space), executor_(space, locks) {}

  KeyExecutor& executor() { return executor_; }

  /// Throws if the request is malformed, which is only checked if it isn't `trusted`.
  void run(Caller& caller, const Request& request, bool trusted);

  /// Tries again the operations that wait for the key.
  void wake(const std::string& key);
  void wake(const engine::KeyRef& key) {
    if (!parked_.empty()) wake(key.bytes());
  }

  /// The same for those of a caller who was away.
  void resume(const ReplySink& sink);

  /// Tells those who wait for keys of these partitions that they have moved.
  void give_up(const engine::PartitionSet& lost);

  /// Drops the parked operations of these callers, and tells them why.
  void abort(const CallerTest& test, const Error& why);

 private:
  struct ParkedRequest {
    Caller caller;
    std::size_t waiting = 0;
    bool keeps_results = false;
  };
  struct Parked;
  using Queue = std::list<Parked>;
  struct Parked {
    std::shared_ptr<ParkedRequest> request;
    std::uint16_t index;
    engine::Buffer encoded;
    KeyExecutor::Progress progress;
    Duration lock_wait;
    std::unique_ptr<Job> timeout;
  };

  void prefetch(std::span<const KeyedOperation> operations);
  void park(const KeyedOperation& operation, Parked parked);
  void give_up(const Operation& operation, const Parked& parked, engine::Buffer& out) const;
  void time_out(const std::string& key, Queue::iterator parked);
  void answer(const Parked& parked, engine::PartitionId partition, const engine::Buffer& outcome);
  bool is_settled(const Caller& caller, const Request& request, std::uint16_t index, Reply& reply);

  ServedSpace& space_;
  KeyExecutor executor_;
  /// In order, so that a simulation repeats.
  std::map<std::string, Queue> parked_;
  std::vector<KeyedOperation> operations_;
  engine::Buffer outcomes_;
};

}  // namespace tuplegrid::net
