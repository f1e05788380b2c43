#include "tests/simulator/link.h"

#include "net/cluster/router/router.h"

namespace tuplegrid::simulator {
namespace {

using net::Reply;
using net::Request;
using net::WireId;

class SimulatedLink final : public net::Link, net::Wires {
 public:
  SimulatedLink(Cluster& cluster, Actor& actor, const Machine& home)
      : cluster_(cluster), actor_(actor), home_(home), local_(home.member ? home.member->id() : 0) {
    const std::vector addresses{home.address, cluster.machines()[home.site == 1 ? 1 : 0].address};
    router_.emplace(static_cast<Wires&>(*this), addresses, cluster.shape().session_timeout);
    actor.wait([&] { return router_->is_connected(); }, forever);
  }
  ~SimulatedLink() override { *self_ = nullptr; }

  engine::SessionId session() const override { return router_->session(); }
  Time now() const override { return world_.now(); }
  net::RoutePointer route(std::string_view group) override { return router_->routes().of(group); }
  std::vector<net::RoutePointer> routes() override { return router_->routes().all(); }
  net::RoutePointer seeded_route(std::string_view group) override {
    return router_->routes().seeded(std::string(group), local_, home_.shards);
  }
  void seed(std::string_view /*group*/) override { throw net::not_a_member(); }
  std::unique_ptr<Link> new_session(const GridOptions& /*options*/) override {
    return open_link(cluster_, actor_, home_);
  }

  Duration will_wait(const std::function<bool()>& is_ready, Duration timeout) override {
    actor_.wait(is_ready, timeout);
    return no_wait;
  }

  void call(std::span<net::Call> calls) override {
    if (actor_.is_dismissed()) throw Actor::Dismissal();
    std::size_t unanswered = calls.size();
    for (net::Call& call : calls) {
      const auto take = [&call, &unanswered](const Reply& reply) {
        call.answer.add(reply);
        unanswered -= reply.last ? 1 : 0;
      };
      router_->start(call.shard, call.request, take, true);
    }
    actor_.wait([&] { return unanswered == 0; }, forever);
  }

  void start(net::ShardId shard, const Request& request, net::ReplyHandler handler) override {
    if (!actor_.is_dismissed()) router_->start(shard, request, std::move(handler), false);
  }

  void close() override {
    if (actor_.is_dismissed() || std::exchange(is_closed_, true)) return;
    bool has_ended = false;
    router_->close([&] { has_ended = true; });
    try {
      actor_.wait([&] { return has_ended; }, forever);
    } catch (const Actor::Dismissal&) {
      // Destructors close links, and the actor meets the end of its run at its next wait.
      return;
    }
  }

 private:
  /// The far end of a wire.
  struct Server {
    Driver* driver;
    net::ShardId shard;
    engine::SessionId session;
    std::shared_ptr<Pipe> requests;
    std::weak_ptr<Connection> connection;
  };

  /// A task that uses the router, unless the link has ended by then.
  template <class Use>
  auto turn(Use use) {
    return [self = self_, use = std::move(use)]() mutable {
      if (*self == nullptr) return;
      use(*(*self)->router_);
      (*self)->actor_.poke();
    };
  }

  void open(WireId wire, const std::string& address, const net::Hello& hello) override {
    const Machine& machine = cluster_.machine_at(address);
    if (!network_.connects(site_, machine.site) || machine.has_lost_power) return;
    const auto replies = std::make_shared<Pipe>(Pipe{machine.site, actor_.process()});
    const Task lose = [&network = network_, replies, lost = turn([wire](net::Router& router) {
                                                       router.on_lost(wire,
                                                                      "the connection was closed");
                                                     })] { network.send(replies, lost); };
    Member* const member = machine.member.get();
    const bool is_there = member != nullptr && (hello.member == 0 || hello.member == member->id());
    Driver* const driver = is_there ? member->driver(hello.group, hello.shard) : nullptr;
    if (driver == nullptr) return lose();

    const auto on_reply = [self = self_, wire, replies](const Reply& reply) {
      if (*self != nullptr) (*self)->carry(wire, replies, reply);
    };
    const auto connection = std::make_shared<Connection>(hello, on_reply, lose);
    driver->accept(connection);
    const auto requests = std::make_shared<Pipe>(Pipe{site_, member->process()});
    servers_[wire] = {driver, hello.shard, hello.session, requests, connection};
    network_.send(requests, [&network = network_, replies,
                             opened = turn([wire](net::Router& router) { router.on_open(wire); })] {
      network.send(replies, opened);
    });
  }

  void carry(WireId wire, const std::shared_ptr<Pipe>& replies, const Reply& reply) {
    if (!servers_.contains(wire)) return;
    const auto& tap = cluster_.taps().reply;
    if ((tap && !tap(reply)) || breaks(*replies)) return snap(wire);
    if (reply.number != net::topology_number) world_.digest(reply.body);
    if (reply.number > net::aside_number || reply.failed()) {
      world_.trace("{} < {} #{} count {:x}, {} bytes{} {}", site_, replies->from, reply.number,
                   reply.count, reply.body.size(), reply.last ? "" : "...",
                   reply.failed() ? reply.body : "");
    }
    network_.send(replies,
                  turn([wire, reply = reply, body = std::string(reply.body),
                        definition = std::string(reply.definition)](net::Router& router) mutable {
                    reply.body = body;
                    reply.definition = definition;
                    router.on_reply(wire, reply);
                  }));
  }

  void send(WireId wire, const Request& original) override {
    const auto found = servers_.find(wire);
    if (found == servers_.end()) return;
    const Server& server = found->second;
    if (breaks(*server.requests)) return snap(wire);
    Request request = original;
    request.route = nullptr;
    if (request.verb == net::Verb::recall) world_.note("delivery recalled");
    if (request.verb == net::Verb::operate && request.is_repeated)
      world_.note("operation repeated");
    if (request.verb == net::Verb::commit && request.is_repeated) world_.note("commit repeated");
    if (request.verb == net::Verb::listen && request.is_repeated) world_.note("listener resumed");
    if (request.verb != net::Verb::heartbeat) {
      world_.trace("{} > {}.{} #{} verb {}, epoch {}, count {}", site_, server.requests->to.site,
                   server.shard, request.number, static_cast<int>(request.verb), request.epoch,
                   request.count);
    }
    if (const auto& tap = cluster_.taps().request) tap(request);
    network_.send(
        server.requests,
        [driver = server.driver, session = server.session, weak = server.connection, request,
         body = std::string(request.body), partitions = std::string(request.partitions)]() mutable {
          const std::shared_ptr<Connection> connection = weak.lock();
          if (!connection) return;
          request.body = body;
          request.partitions = partitions;
          driver->visit([&](net::Shard&, net::Node& node) {
            node.on_request(session, connection->line, request);
          });
        });
  }

  bool breaks(const Pipe& pipe) {
    return pipe.from != pipe.to.site && world_.one_in(network_.weather().broken_wires);
  }

  // Each end finds out in its own time, after what was on its way there.
  void snap(WireId wire) {
    world_.note("wire broken");
    if (const auto connection = servers_.at(wire).connection.lock()) connection->on_lost();
    close(wire);
  }

  void close(WireId wire) override {
    const auto entry = servers_.extract(wire);
    if (!entry) return;
    const Server& server = entry.mapped();
    network_.send(server.requests, [driver = server.driver, weak = server.connection] {
      if (const auto connection = weak.lock()) driver->close(connection);
    });
  }

  void wake_at(Time time) override {
    world_.after(std::max(time - now(), no_wait), actor_.process(),
                 turn([this, alarm = ++alarms_](net::Router& router) {
                   if (alarm == alarms_) router.tick();
                 }));
  }

  engine::SessionId new_session_id() override { return world_.new_id(); }
  using Link::on_new_session;
  void on_new_session() override { world_.note("session lost"), world_.trace("at {}", site_); }

  Cluster& cluster_;
  World& world_ = cluster_.world();
  Network& network_ = cluster_.network();
  Actor& actor_;
  Site site_ = actor_.process().site;
  const Machine& home_;
  net::MemberId local_;
  std::shared_ptr<SimulatedLink*> self_ = std::make_shared<SimulatedLink*>(this);
  std::map<WireId, Server> servers_;
  std::uint64_t alarms_ = 0;
  bool is_closed_ = false;
  std::optional<net::Router> router_;
};

}  // namespace

std::unique_ptr<net::Link> open_link(Cluster& cluster, Actor& actor, const Machine& home) {
  return std::make_unique<SimulatedLink>(cluster, actor, home);
}

}  // namespace tuplegrid::simulator
