#pragma once

#include <cstdint>

#include "browser/feed.h"
#include "net/shard/space/handle.h"

namespace tuplegrid::net {

class ListenerHandle;

/// What the listeners of one shard may hold together.
class ListenerBudget {
 public:
  ListenerBudget(Scheduler& scheduler, std::size_t limit_bytes)
      : scheduler_(scheduler), limit_bytes_(limit_bytes) {}

  std::size_t used_bytes() const { return used_bytes_; }

 private:
  friend class ListenerHandle;

  void charge(ListenerHandle& listener, std::size_t bytes);
  void shed();

  Scheduler& scheduler_;
  std::size_t limit_bytes_;
  std::size_t used_bytes_ = 0;
  engine::IntrusiveList<ListenerHandle> behind_;
  Job shedding_{[this] { shed(); }};
};

/// Sends a Feed's pages for as long as the client has given credit, and ends the stream with an
/// overflow if too much waits.
class ListenerHandle final : public Handle, public engine::ListNode<> {
 public:
  ListenerHandle(const Place& place, const Selection& selection, ListenerBudget& budget);
  ~ListenerHandle() override;

  void on_request(Caller& caller, const Request& request) override;

  void roll_back(const Error& /*why*/) override { overflow(); }
  void will_shift(const engine::PartitionSet& lost) override;
  void report_progress() override;

 private:
  friend class ListenerBudget;

  void on_news();
  void judge();
  void pump();
  bool send_pages();
  void mark_if_caught_up();
  void overflow();
  std::uint64_t count_for(PageMark mark);

  ListenerBudget& budget_;
  std::size_t limit_bytes_;
  std::size_t charged_bytes_ = 0;
  std::int64_t credit_ = 0;
  bool ends_when_synced_;
  Version reported_ = 0;
  /// After `catch_up`: how much of what waited then is still to be sent.
  std::optional<std::int64_t> behind_bytes_;
  Job pumping_{[this] { pump(); }};
  Job judging_{[this] { judge(); }};
  browser::Feed feed_;
};

}  // namespace tuplegrid::net
