#pragma once

#include "tests/simulator/member.h"

namespace tuplegrid::simulator {

inline const std::string second_group = "second";

struct Shape {
  unsigned members = 3;
  /// Each member has from one to so many.
  unsigned most_shards = 1;
  unsigned backups = 1;
  bool has_folders = true;
  bool has_second_group = false;
  Duration latency = 1ms;
  Duration sync_time = 1ms;
  Duration session_timeout = 10s;
  std::size_t history_bytes = std::size_t{1} << 20;
};

/// A message between nodes.
struct Letter {
  Member& sender;
  const net::NodeName& from;
  const net::NodeName& to;
  std::string bytes;

  net::PeerMessage kind() const { return static_cast<net::PeerMessage>(bytes[0]); }
};

/// The machines, and all that lies between them.
class Cluster {
 public:
  Cluster(World& world, const Shape& shape);

  World& world() const { return world_; }
  const Shape& shape() const { return shape_; }
  Network& network() { return network_; }
  Etcd& etcd() { return etcd_; }
  std::deque<Machine>& machines() { return machines_; }
  Machine& machine_at(const std::string& address) { return machines_.at(std::stoul(address) - 1); }
  std::vector<std::string> groups() const;

  Machine& add_machine();

  /// Neither does anything to a machine that is so already.
  void start(Machine& machine);
  void kill(Machine& machine);

  void send(Letter letter, const std::string& address);

  /// Each is shown what passes, and may change it. What it refuses is lost: a reply with its wire.
  struct Taps {
    std::function<bool(Letter&)> letter;
    std::function<void(net::Request&)> request;
    std::function<bool(const net::Reply&)> reply;
  };
  Taps& taps() { return taps_; }

  /// Calls `strike` once, just after the next letter that passes the test has been sent.
  using LetterTest = std::function<bool(const Letter&)>;
  void ambush(LetterTest test, std::function<void(Machine& from, Machine& to)> strike);

  /// Whether another folder has every partition that this machine's has.
  bool can_spare_folder(const Machine& machine) const;

  /// These are empty if all is well. A cluster is settled once each partition is where it should
  /// be. It is tidy once each has equal copies, and no others, with no lock or intent left.
  std::string why_unsettled();
  std::string why_untidy();

 private:
  struct Ambush {
    LetterTest test;
    std::function<void(Machine&, Machine&)> strike;
  };

  void tell_of_refusal(Member& caller, Site site, net::MemberId member);
  std::string why_untidy(const std::string& group);

  World& world_;
  Shape shape_;
  Network network_{world_};
  Etcd etcd_{world_, network_};
  Taps taps_;
  std::vector<Ambush> ambushes_;
  std::deque<Machine> machines_;
};

/// Visits each entry of a store, with its space.
template <class Visit>
void for_each_entry(const engine::Store& store, Visit visit) {
  for (const auto& item : store.spaces()) {
    item.second->for_each_in(engine::all_partitions,
                             [&](const engine::Stored& stored) { visit(*item.second, stored); });
  }
}

}  // namespace tuplegrid::simulator
