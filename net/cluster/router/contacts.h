#pragma once

#include <map>
#include <set>

#include "net/cluster/topology.h"
#include "net/protocol/bodies.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// Names one connection, for ever.
using WireId = std::uint64_t;

/// What drives a router. None of these may call it.
class Wires {
 public:
  /// Connects and says hello. `Router::on_open` or `on_lost` follows, unless it takes too long.
  virtual void open(WireId wire, const std::string& address, const Hello& hello) = 0;
  virtual void send(WireId wire, const Request& request) = 0;

  /// What was sent still goes out if it can.
  virtual void close(WireId wire) = 0;

  virtual engine::Time now() const = 0;

  /// Calls `Router::tick` then, in place of the time that it was given before.
  virtual void wake_at(engine::Time time) = 0;

  virtual engine::SessionId new_session_id() = 0;
  virtual void on_new_session() = 0;

 protected:
  ~Wires() = default;
};

/// A client's connection to one node, across reconnects.
struct Contact {
  enum class State : std::uint8_t { down, dialling, opening, up };

  /// With member 0 it is a scout: it asks one of the client's first addresses for the topology.
  NodeName name;
  std::string address;
  State state = State::down;
  WireId wire = 0;
  /// When it is down: the next try. Until it is up: when the try has failed.
  engine::Time due{};
  Duration pause{};
  unsigned silent_beats = 0;

  bool is_scout() const { return name.member == 0; }
};

/// The routes that a topology gives.
class Routes {
 public:
  const Topology& topology() const { return topology_; }
  void adopt(Topology topology);

  /// `of` counts as a use of the group, and `peek` doesn't.
  const RoutePointer& of(std::string_view group);
  const RoutePointer& peek(std::string_view group);

  /// Those of the groups that hold anything.
  std::vector<RoutePointer> all();

  /// Where their holders are.
  std::vector<std::string> addresses() const;

  const RoutePointer& seeded(const std::string& group, MemberId member, std::size_t shard_count);

  /// Whether a route of the group was ever asked for.
  bool has_used(const std::string& group) const { return used_.contains(group); }

 private:
  Route make(const std::string& group) const;

  Topology topology_;
  std::map<std::string, RoutePointer, std::less<>> current_;
  std::map<std::string, RoutePointer> seeded_;
  std::set<std::string, std::less<>> used_;
};

/// Those among the partitions that have another primary, or another epoch, in the later route.
engine::PartitionSet moved_between(const Route& earlier, const Route& later,
                                   const engine::PartitionSet& partitions);

}  // namespace tuplegrid::net
