#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "browser/ready_set.h"
#include "net/protocol/bodies.h"
#include "net/shard/space/served_space.h"

namespace tuplegrid::net {

class ReadyQueues;

/// A browser that waits in a ReadyQueue.
class Waiter : public engine::ListNode<> {
 public:
  /// Gives the waiter its turn. It leaves the queue and gives true,
  /// unless there is nothing for it yet.
  virtual bool take_turn() = 0;

 protected:
  ~Waiter() = default;

 private:
  friend class ReadyQueues;
  std::uint64_t arrival_ = 0;
};

/// A ready set with the browsers that wait for it.
class ReadyQueue : public std::enable_shared_from_this<ReadyQueue> {
 public:
  ReadyQueue(ReadyQueues& owner, const browser::PredicatePointer& predicate,
             const engine::PartitionSet& partitions, std::vector<engine::OrderTerm> order,
             const Selection& selection);
  ~ReadyQueue();

  browser::ReadySet& set() { return set_; }
  /// Whether the set is filled, and free of entries that have expired. If not, that is being worked
  /// on, and each waiter gets a turn afterwards.
  bool is_current();

  bool has_waiters() const { return !waiters_.empty(); }

 private:
  friend class ReadyQueues;
  void fill();

  ReadyQueues& owner_;
  engine::IntrusiveList<Waiter> waiters_;
  browser::ReadySet set_;
  std::string shared_as_;
  bool stirred_ = false;
  bool deferred_ = false;
  Job filling_{[this] { fill(); }};
};

/// The ready queues of one space. Equal TAKE and LOCK browsers share one. A write only stirs the
/// queues that it adds to; afterwards their waiters are served in order of arrival.
class ReadyQueues {
 public:
  explicit ReadyQueues(ServedSpace& space) : space_(space) {}

  std::shared_ptr<ReadyQueue> open(const Selection& selection,
                                   const engine::PartitionSet& partitions);

  /// Keeps a shared queue for a while after a browser is done with it, so that a run of
  /// `take_any` calls costs one scan.
  void linger(std::shared_ptr<ReadyQueue> queue);

  void enqueue(ReadyQueue& queue, Waiter& waiter);

  /// A browser that waits on several shards is woken, and then comes to take. Meanwhile an entry is
  /// promised to it, so that the next waiter is woken only for another. Empty if all are promised;
  /// the queue is then stirred again when a promise ends.
  std::optional<engine::RowId> promise(ReadyQueue& queue);
  void end_promise(engine::RowId id);

 private:
  friend class ReadyQueue;
  struct Stirred {
    std::uint64_t arrival;
    std::weak_ptr<ReadyQueue> queue;
    bool operator<(const Stirred& other) const { return arrival > other.arrival; }
  };

  void stir(ReadyQueue& queue);
  void serve();

  ServedSpace& space_;
  absl::flat_hash_map<std::string, ReadyQueue*> shared_;
  std::vector<Stirred> stirred_;  // A heap, with the earliest arrival on top.
  std::vector<std::weak_ptr<ReadyQueue>> deferred_;
  absl::flat_hash_set<engine::RowId> promised_;
  std::uint64_t arrivals_ = 0;
  std::list<std::shared_ptr<ReadyQueue>> lingering_;
  Job serving_{[this] { serve(); }};
  Job forgetting_{[this] { lingering_.clear(); }};
};

}  // namespace tuplegrid::net
