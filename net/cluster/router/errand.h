#pragma once

#include <memory>

#include "net/cluster/router/contacts.h"

namespace tuplegrid::net {

/// The numbers of a router's own requests. A reply to number 0 is news that nobody asked for.
inline constexpr std::uint64_t opening_number = 1;
inline constexpr std::uint64_t topology_number = 2;
inline constexpr std::uint64_t heartbeat_number = 3;
/// For a request whose reply nobody wants.
inline constexpr std::uint64_t aside_number = 4;

/// What errands need of their router.
class Switchboard {
 public:
  virtual const RoutePointer& route(std::string_view group) = 0;

  /// Null unless it is up.
  virtual Contact* contact(const NodeName& node) = 0;

  /// That of the member which the client was told to connect to, or failing that, if it may be
  /// another, any.
  virtual Contact* home(bool may_be_another) = 0;

  /// One on which every client has a session, if there is such a one, or else any.
  virtual Contact* holder() = 0;

  /// Those on which the session is open, or is being opened.
  virtual std::vector<Contact*> open_contacts() = 0;

  virtual void send(Contact& contact, const Request& request) = 0;

  /// That of the session's last change to the catalog, which no later look-up may be behind.
  virtual std::uint64_t& catalog_revision() = 0;

  /// Another request number, whose replies go to the same errand.
  virtual std::uint64_t alias(std::uint64_t number) = 0;
  virtual void forget_alias(std::uint64_t alias) = 0;

  /// Whether a write that didn't wait for its answer, and came before this request, has yet to
  /// reach its shard.
  virtual bool has_writes_before(std::uint64_t number) = 0;

 protected:
  ~Switchboard() = default;
};

/// One request of the client's, on its way to wherever its partitions are. Each kind of errand
/// knows what may be sent again, and what must be given back to the client as `moved`.
class Errand {
 public:
  struct Order {
    Switchboard& board;
    ShardId shard;
    const Request& request;
    ReplyHandler handler;
  };

  explicit Errand(Order& order)
      : board_(order.board),
        shard_(order.shard),
        request_(order.request),
        handler_(std::move(order.handler)) {
    request_.body = body_.view();
  }
  virtual ~Errand() = default;

  /// Sends whatever can be sent now. Errands are advanced in order whenever anything has changed,
  /// which keeps one thread's writes to a key in order.
  virtual void advance() = 0;

  virtual void on_reply(Contact& from, const Reply& reply) = 0;
  virtual void on_lost(Contact& contact) = 0;

  /// Whether it waits for a partition to have a primary that can be reached.
  virtual bool is_stalled() const = 0;

  /// Whether it may have taken effect, though no answer says so.
  virtual bool is_in_doubt() const { return false; }

  /// Whether giving it up could leave the session with a lock that the client doesn't know of.
  virtual bool concerns_locks() const { return false; }

  /// Whether a later commit must wait for it.
  virtual bool holds_commits_back() const { return false; }

  /// For a stream: takes a request about its handle.
  virtual void on_request(const Request& /*request*/) {}

  const Request& request() const { return request_; }
  ShardId shard() const { return shard_; }
  bool was_sent() const { return times_sent_ > 0; }
  bool is_on_first_try() const { return times_sent_ == 1; }
  bool is_done() const { return is_done_; }
  void fail(const Error& why) { pass_on(Reply::of(is_in_doubt() ? outcome_unknown(why) : why)); }

 protected:
  Switchboard& board() const { return board_; }
  const Route::Leg& leg() const { return request_.route->legs[shard_]; }
  const RoutePointer& current_route() const { return board_.route(leg().node.group); }

  /// Whether the route that the client used is wrong about its shard by now.
  bool is_outdated() const {
    return !request_.route->is_seeded &&
           moved_between(*request_.route, *current_route(), leg().partitions).any();
  }

  void send(Contact& to, Request request) {
    request.is_repeated = times_sent_++ > 0;
    board_.send(to, request);
  }

  /// Sends the request for just the partitions of its shard.
  void send_to_leg(Contact& to) {
    Request request = request_;
    request.epoch = leg().epoch;
    if (!request.route->is_seeded) request.set_partitions(leg().partitions);
    send(to, request);
  }

  void pass_on(const Reply& reply) {
    is_done_ = reply.last;
    if (handler_) handler_(reply);
  }

 private:
  Switchboard& board_;
  ShardId shard_;
  Request request_;
  engine::Buffer body_{request_.body};
  ReplyHandler handler_;
  unsigned times_sent_ = 0;
  bool is_done_ = false;
};

/// `is_awaited` if its caller sends nothing more until it has the answer.
std::unique_ptr<Errand> make_key_errand(Errand::Order order, bool is_awaited);
std::unique_ptr<Errand> make_commit_errand(Errand::Order order);
std::unique_ptr<Errand> make_handle_errand(Errand::Order order);
std::unique_ptr<Errand> make_listener_errand(Errand::Order order);
std::unique_ptr<Errand> make_member_errand(Errand::Order order);

}  // namespace tuplegrid::net
