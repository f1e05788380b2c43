#pragma once

#include <functional>
#include <memory>

#include "net/member/wire/event_loop.h"
#include "net/member/wire/pass.h"
#include "net/protocol/bodies.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// A connection to a node of a cluster, from the end that made it. Any thread.
class Wire {
 public:
  virtual ~Wire() = default;

  /// What is sent before it is open goes out then, unless that is much.
  virtual void send(const Request& request) = 0;

  /// The same for a request that nothing follows for a while.
  virtual void send_at_once(const Request& request) { send(request); }

  /// What was sent still goes out if it can. An event that is under way may still come.
  virtual void close() = 0;
};

/// They are called on the loop.
struct WireEvents {
  std::function<void(const Welcome&)> on_open{};
  /// `read` visits the replies that have come. It may throw `protocol`, which ends the wire.
  std::function<void(const std::function<void(const ReplyHandler&)>& read)> on_replies{};
  /// With `moved` if nothing listens at the address, or another member does.
  std::function<void(const Error& why)> on_lost{};
};

/// Connects and says hello, without waiting. The wire must be closed before the loop ends.
std::shared_ptr<Wire> dial(EventLoop& loop, const std::string& address, const Pass& pass,
                           const Hello& hello, WireEvents events);

}  // namespace tuplegrid::net
