#pragma once

#include <future>
#include <map>
#include <mutex>

#include "net/client/client.h"

namespace tuplegrid::net {

GridStatus status_of(Client& client);

/// Feeds a shard's roster to a callback. If that shard or the session is lost it watches another,
/// and tells of the difference as joins and leaves.
class MemberWatch : public std::enable_shared_from_this<MemberWatch> {
 public:
  MemberWatch(std::shared_ptr<Client> client, std::function<void(const MemberEvent&)> callback)
      : client_(std::move(client)), callback_(std::move(callback)) {}

  /// The result is ready once a shard has answered, and holds its refusal if there is one.
  std::future<void> open();
  void close();

 private:
  void receive(const Answer& answer, bool is_last, bool is_refused);
  void take(MemberEvent event);
  void tell(const MemberEvent& event);

  std::shared_ptr<Client> client_;
  std::function<void(const MemberEvent&)> callback_;
  /// Held while a callback runs, which may close the watch.
  std::recursive_mutex mutex_;
  HandleId handle_ = 0;
  bool is_closed_ = false;
  bool was_synced_ = false;
  std::map<std::uint64_t, MemberInfo> known_;
  std::map<std::uint64_t, MemberInfo> listed_;
};

}  // namespace tuplegrid::net
