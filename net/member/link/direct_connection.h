#pragma once

#include <span>

#include "net/member/wire/pass.h"
#include "net/member/wire/socket.h"
#include "net/protocol/bodies.h"
#include "net/protocol/frame.h"
#include "net/protocol/link.h"
#include "net/protocol/poller.h"

namespace tuplegrid::net {

/// How to reach a single server.
struct Approach {
  Address address;
  Pass pass;
  Duration poll{};
  /// How long each step of connecting may take.
  Duration patience{};
};

/// A client's connection on which the calling thread does its own I/O. It has no event loop,
/// whose hand-overs between threads would cost more than the round trip itself.
class DirectConnection {
 public:
  /// Connects and says hello. Throws `unavailable`, `protocol` or the server's refusal.
  DirectConnection(const Approach& approach, const Hello& hello);

  const Welcome& welcome() const { return welcome_; }

  /// Makes one call, and throws its error.
  void call(Call& call, Duration timeout);

  /// Adds a call to the next `exchange`. The numbers of one exchange's calls must rise.
  void add(Call& call);

  /// Sends the calls on all these connections, and waits for all their answers. If it throws, the
  /// connections are of no more use, and a call that has no answer has the number that it had;
  /// an answered one has number 0.
  static void exchange(std::span<DirectConnection* const> connections, Duration timeout = forever);

  /// Makes an `exchange` fail. Any thread.
  void shut_down() const;

  Socket release() { return std::move(socket_); }

 private:
  bool is_done() const { return unanswered_ == 0; }
  bool advance();
  void on_reply(const Reply& reply);

  Socket socket_;
  FrameReader reader_;
  FrameWriter writer_;
  Poller poller_;
  std::vector<Call*> calls_;
  std::uint64_t first_number_ = 0;
  std::size_t unanswered_ = 0;
  std::uint64_t received_ = 0;
  Welcome welcome_;
  bool awaits_room_ = false;
};

}  // namespace tuplegrid::net
