#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "net/protocol/message.h"
#include "net/shard/host.h"

namespace tuplegrid::net {

/// Holds back each reply until the commit that it could reveal is safe. Replies that wait for the
/// same or ever later tickets keep their order.
class Gate {
 public:
  Ticket committed() const { return committed_; }

  void send(Ticket needed, ReplySink& sink, const Reply& reply) {
    needed <= committed_ ? sink.deliver(reply) : hold(needed, sink, reply);
  }

  /// Releases what waits for this ticket and earlier ones.
  void open_to(Ticket ticket);

  /// From now until `resume`, nothing is held: what would be is dropped, and in place of a last
  /// reply goes `outcome_unknown`.
  void fail(const Error& why);
  void resume() { failure_.reset(); }
  const std::optional<Error>& failure() const { return failure_; }

  void forget(const ReplySink& sink);
  void forget_all() { held_.clear(); }

 private:
  struct Held {
    ReplySink* sink;
    Reply reply;
    std::string body;
    std::string definition;
  };

  void hold(Ticket needed, ReplySink& sink, const Reply& reply);

  Ticket committed_ = 0;
  std::map<Ticket, std::vector<Held>> held_;
  std::optional<Error> failure_;
};

}  // namespace tuplegrid::net
