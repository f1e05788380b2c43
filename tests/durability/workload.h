#pragma once

#include "tests/contract/mirror.h"
#include "tests/durability/history.h"

namespace tuplegrid::test {

/// Writers, transactions, a taker, a locker, readers and a listener, each on a thread of its own,
/// who go on through any error and tell the history all that they learn.
class Workload {
 public:
  /// Counters are overwritten with this much, to bring checkpoints about.
  Workload(const Grid& grid, History& history, std::size_t padding_bytes);
  ~Workload() { stopping_ = true; }

  /// Of the puts of facts.
  std::size_t attempts() const { return attempts_; }
  std::size_t acknowledgements() const { return acknowledgements_; }

  /// Those that were acknowledged.
  std::size_t transfers() const { return transfers_; }

  /// Waits for the threads, and gives the codes of the errors that they met.
  std::set<ErrorCode> stop();

  /// After `stop`, on an embedded grid: whether the listener's events add up to the space.
  testing::AssertionResult mirror_is_right() { return mirror_.catches_up(events_, facts_); }

 private:
  void repeat(std::function<void()> step);
  Id put(Stream stream);
  void put_and_take();
  void transfer(Stream stream);
  void add_up_accounts();
  void count_up();
  void take_job();
  void lock_job();
  void read(unsigned turn);
  void browse();
  void listen();

  const Grid& grid_;
  History& history_;
  Space facts_;
  Space counters_;
  Space accounts_;
  std::string padding_;
  Browser taker_;
  LockBrowser locker_;
  std::optional<Browser> browser_;
  EventBrowser events_;
  Mirror mirror_;
  bool went_stale_ = false;

  /// Readers aim at the writes that are under way.
  std::atomic<Id> putting_ = 0;
  std::atomic<Id> taking_ = 0;
  std::atomic<std::size_t> attempts_ = 0;
  std::atomic<std::size_t> acknowledgements_ = 0;
  std::atomic<std::size_t> transfers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex errors_mutex_;
  std::set<ErrorCode> errors_;
  std::deque<Background> threads_;
};

}  // namespace tuplegrid::test
