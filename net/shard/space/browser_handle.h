#pragma once

#include <memory>
#include <optional>

#include "net/shard/space/handle.h"
#include "net/shard/space/lock_keeper.h"
#include "net/shard/space/ready_queues.h"

namespace tuplegrid::net {

/// A GET, TAKE or LOCK browser on one shard. Only here is it decided whether a call delivers or
/// times out, so a call that returns nothing took nothing.
class BrowserHandle final : public Handle, Waiter {
 public:
  BrowserHandle(const Place& place, const Selection& selection, ReadyQueues& queues,
                LockKeeper& locks);
  ~BrowserHandle() override;

  void on_request(Caller& caller, const Request& request) override;
  void resume() override;
  void roll_back(const Error& why) override;
  void will_shift(const engine::PartitionSet& lost) override;

 private:
  bool take_turn() override;
  void begin_call(Caller& caller, const Request& request);
  void join_queue();
  void end_call(const Reply& last);
  void time_out();

  bool wake();
  void end_promise();
  void list_ranks();
  void deliver_best();
  void deliver_ranked();
  void deliver(engine::RowId id);

  ReadyQueues& queues_;
  LockKeeper& locks_;
  std::shared_ptr<ReadyQueue> queue_;
  browser::BrowserKind kind_;
  TimeScope scope_;
  Duration lease_;

  // The call under way.
  Verb verb_ = Verb::next;
  std::size_t limit_ = 0;
  std::uint16_t delivered_ = 0;
  std::string ranks_;
  bool may_wait_ = false;
  engine::Buffer out_;
  Job timeout_{[this] { time_out(); }};

  std::optional<engine::RowId> promised_;
  Job promise_lapse_{[this] { end_promise(); }};
};

}  // namespace tuplegrid::net
