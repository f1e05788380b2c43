#pragma once

#include <absl/container/flat_hash_map.h>

#include "net/cluster/router/errand.h"

namespace tuplegrid::net {

/// A session with a cluster: all of a Link but its threads, sockets and clock. It keeps the session
/// open on every node, backups too, so that any of them can take over with it, and gives each
/// request an Errand. One call at a time.
///
/// A request that has waited a session's timeout for a primary is given up. If that, or anything
/// else, may have left a lock behind, the session ends and the router goes on with a new one.
class Router final : Switchboard {
 public:
  /// Any of the addresses leads to the whole cluster.
  Router(Wires& wires, std::vector<std::string> addresses, Duration session_timeout);

  engine::SessionId session() const { return session_; }
  Routes& routes() { return routes_; }

  /// Whether the member that the client connected to answers, and how often it has stopped to.
  bool is_connected() { return home(false) != nullptr; }
  std::uint64_t home_losses() const { return home_losses_; }

  bool is_cut_off() { return home(true) == nullptr; }

  /// Fails every request, even a listener that would wait for ever.
  void give_up_all(const Error& why);

  /// Why a connection last failed.
  const std::string& last_trouble() const { return last_trouble_; }

  /// As `Link::start`. `is_awaited` if the caller sends nothing more until it has the answer.
  void start(ShardId shard, Request request, ReplyHandler handler, bool is_awaited);

  /// Ends the session. `done` is called once every handler has had its last reply.
  void close(std::function<void()> done);

  void on_open(WireId wire);
  void on_reply(WireId wire, const Reply& reply);
  void on_lost(WireId wire, std::string_view why);
  void tick();

 private:
  struct Entry {
    std::unique_ptr<Errand> errand;
    std::vector<std::uint64_t> aliases{};
    /// Zero unless it is stalled.
    engine::Time stalled_since{};
  };
  using Errands = std::map<std::uint64_t, Entry>;

  const RoutePointer& route(std::string_view group) override { return routes_.peek(group); }
  Contact* contact(const NodeName& node) override;
  Contact* home(bool may_be_another) override;
  Contact* holder() override;
  std::vector<Contact*> open_contacts() override;
  void send(Contact& contact, const Request& request) override {
    wires_.send(contact.wire, request);
  }
  std::uint64_t& catalog_revision() override { return catalog_revision_; }
  std::uint64_t alias(std::uint64_t number) override;
  void forget_alias(std::uint64_t alias) override;
  bool has_writes_before(std::uint64_t number) override;

  std::unique_ptr<Errand> make_errand(Errand::Order order, bool is_awaited);
  void pass_to_errand(Contact& from, const Reply& reply);
  template <class Visit>
  void for_each_errand(Visit visit);
  void advance_all();
  void advance_held_commits();
  void look_at(Errands::iterator entry);
  void give_up_stalled();
  void give_up(const std::function<bool(const Entry&)>& is_due, const Error& why);
  void renew_session();
  void finish_closing();

  // connecting.cpp has these.
  void on_own_reply(Contact& from, const Reply& reply);
  void learn(Contact& from, const Reply& reply);
  void adopt(Topology topology);
  void keep_contacts();
  void dial(Contact& contact);
  void lose(Contact& contact, std::string_view why);
  void beat(bool counts_silence);
  void wake_by(engine::Time time);
  Duration patience() const;
  /// Any member will do, but only after the one that the client connected to has answered.
  bool lacks_a_home() { return home(has_had_a_home_) == nullptr; }

  Wires& wires_;
  Duration timeout_;
  engine::SessionId session_;
  Routes routes_;
  std::uint64_t catalog_revision_ = 0;
  NodeName home_;
  bool has_had_a_home_ = false;
  std::uint64_t home_losses_ = 0;
  std::string last_trouble_;
  std::map<NodeName, Contact> contacts_;
  absl::flat_hash_map<WireId, Contact*> by_wire_;
  WireId last_wire_ = 0;
  /// The highest that a node has told of, and who is being asked for it.
  std::uint64_t wanted_stamp_ = 0;
  WireId asking_ = 0;
  engine::Time next_beat_{};
  engine::Time wakes_at_ = engine::never;

  std::uint64_t last_number_;
  Errands errands_;
  absl::flat_hash_map<std::uint64_t, std::uint64_t> aliases_;
  absl::flat_hash_map<std::pair<HandleId, ShardId>, std::uint64_t> streams_;
  std::set<std::uint64_t> held_commits_;
  /// How much the nodes keep of what has been answered since the last heartbeat, roughly.
  std::size_t unsettled_bytes_ = 0;

  /// `close` waits until then for batches that have yet to be sent.
  engine::Time lingers_until_{};
  bool is_closing_ = false;
  bool has_ended_session_ = false;
  std::function<void()> on_closed_;
};

}  // namespace tuplegrid::net
