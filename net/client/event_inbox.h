#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "net/protocol/link.h"

namespace tuplegrid::net {

/// Where the shards' pages of events wait for one reader. Credit bounds what it holds.
class EventInbox {
 public:
  struct Page {
    ShardId shard = 0;
    PageMark mark = PageMark::none;
    Answer answer{};
    /// Of an overflow: events were missed through no slowness of the reader.
    bool is_blameless = false;
  };

  /// Forgets the streams so far, and gives the number by which the new ones are known.
  unsigned restart(std::size_t shard_count);

  void receive(unsigned generation, ShardId shard, const Reply& reply);

  /// Waits until each shard has answered. Gives the first error.
  std::optional<Error> await_opening(Link& link);

  /// The next page of initial values, or of changes. `stale` and an overflow come first, and an
  /// error after the pages that came before it. If there is nothing, the next news will ring.
  std::optional<Page> take(bool initial);

  /// Has `take` give `stale` again, unless each shard has been heard since its connection was lost.
  void repeat_stale();

  /// Waits for the ring. False after the timeout.
  bool await_news(Link& link, Duration timeout);

  /// Also tells this of each ring. It is called with locks held.
  void on_ring(std::function<void()> wake);

  /// Ends any wait, now and later.
  void close();

 private:
  enum class Stage : std::uint8_t { opening, initial, changes };

  void ring();

  std::mutex mutex_;
  std::condition_variable news_;
  std::function<void()> wake_;
  unsigned generation_ = 0;
  std::vector<Stage> shards_;
  std::list<Page> initial_;
  std::list<Page> changes_;
  std::optional<Error> error_;
  std::optional<Error> refusal_;
  bool overflowed_ = false;
  bool interrupted_ = false;
  bool stale_ = false;
  std::vector<bool> cut_off_;
  bool reader_waits_ = false;
  bool closed_ = false;
};

}  // namespace tuplegrid::net
