#include "tests/simulator/faults.h"

namespace tuplegrid::simulator {

void crash(Simulation& simulation, Machine& machine, Crash kind, Duration length) {
  if (!machine.member) return;
  Cluster& cluster = simulation.cluster();
  machine.has_lost_power = kind == Crash::power_loss;
  cluster.kill(machine);
  simulation.undo_after(length, [&cluster, &machine, kind] {
    if (kind == Crash::lost_disk && !machine.member && cluster.can_spare_folder(machine)) {
      cluster.world().note("restart with an empty folder");
      machine.folder.emplace();
    }
    cluster.start(machine);
  });
}

void pause(Simulation& simulation, Process& process, Duration length) {
  simulation.world().trace("{} is paused", process.site);
  ++process.pauses;
  simulation.undo_after(length, [&] {
    simulation.world().trace("{} wakes", process.site);
    simulation.world().resume(process);
  });
}

void cut(Simulation& simulation, const std::vector<Site>& from, const std::vector<Site>& to,
         Duration length) {
  std::vector<Network::Way> ways;
  for (const Site source : from) {
    for (const Site target : to) {
      if (source != target) ways.emplace_back(source, target);
    }
  }
  const std::string name = fmt::format("{} to {}", fmt::join(from, ","), fmt::join(to, ","));
  simulation.world().trace("cut from {}", name);
  for (const Network::Way& way : ways) simulation.cluster().network().cut(way);
  simulation.undo_after(length, [&simulation, ways, name] {
    simulation.world().trace("mended from {}", name);
    for (const Network::Way& way : ways) simulation.cluster().network().mend(way);
  });
}

void separate(Simulation& simulation, const std::vector<Site>& some,
              const std::vector<Site>& others, Duration length) {
  cut(simulation, some, others, length);
  cut(simulation, others, some, length);
}

void stop_etcd(Simulation& simulation, Duration length) {
  simulation.cluster().etcd().go_down();
  simulation.undo_after(length, [&] { simulation.cluster().etcd().come_back(); });
}

void set_rate(Simulation& simulation, unsigned& rate, unsigned one_in, Duration length) {
  rate = one_in;
  simulation.undo_after(length, [&rate] { rate = 0; });
}

bool is_ballot(const Letter& letter, net::Ballot::Kind kind) {
  return letter.kind() == net::PeerMessage::ballot &&
         net::Ballot::decode(letter.bytes).kind == kind;
}

namespace {

/// One fault's place and length.
struct Blow {
  Simulation& simulation;
  Machine& victim;
  Duration length;
  World& world = simulation.world();
  Cluster& cluster = simulation.cluster();

  /// The victim and some others, and then the rest.
  std::array<std::vector<Site>, 2> sides() const {
    std::set<Site> sites{etcd_site};
    for (const Machine& machine : cluster.machines()) sites.insert(machine.site);
    for (const Actor& actor : simulation.actors()) sites.insert(actor.process().site);
    std::array<std::vector<Site>, 2> sides;
    for (const Site site : sites)
      sides[site == victim.site || world.one_in(3) ? 0 : 1].push_back(site);
    return sides;
  }

  void crash_victim(Crash kind) const { crash(simulation, victim, kind, length); }
  void set(unsigned& rate, unsigned one_in) const { set_rate(simulation, rate, one_in, length); }
};

void crash_all(const Blow& blow) {
  const Crash kind = blow.world.one_of({Crash::kill, Crash::power_loss});
  for (Machine& machine : blow.cluster.machines())
    crash(blow.simulation, machine, kind, blow.world.between(no_wait, blow.length));
}

void partition_one_way(const Blow& blow) {
  const auto sides = blow.sides();
  const unsigned first = blow.world.below(2);
  cut(blow.simulation, sides[first], sides[1 - first], blow.length);
}

void part_two_members(const Blow& blow) {
  const Site other = 1 + blow.victim.site % blow.cluster.machines().size();
  separate(blow.simulation, {blow.victim.site}, {other}, blow.length);
}

void spoil_messages(const Blow& blow) {
  Network::Weather& weather = blow.cluster.network().weather();
  for (unsigned* rate : {&weather.losses, &weather.repeats, &weather.overtakings, &weather.delays})
    blow.set(*rate, blow.world.one_of({0U, 5U, 30U}));
}

void pause_a_client(const Blow& blow) {
  std::list<Actor>& actors = blow.simulation.actors();
  pause(blow.simulation, std::next(actors.begin(), blow.world.below(actors.size()))->process(),
        blow.length);
}

void slow_a_disk(const Blow& blow) {
  blow.victim.sync_time = blow.world.one_of<Duration>({100ms, 1s, 5s});
  blow.simulation.undo_after(blow.length, [&cluster = blow.cluster, &victim = blow.victim] {
    victim.sync_time = cluster.shape().sync_time;
  });
}

void take_checkpoints(const Blow& blow) {
  for (const Machine& machine : blow.cluster.machines()) {
    Member* const member = machine.member.get();
    if (member == nullptr) continue;
    blow.world.after(no_wait, member->process(), [member] {
      for (auto& [name, group] : member->groups()) group.start_checkpoint();
    });
  }
}

// The first machine stays, since every client knows its address and it seeds every group.
void leave(const Blow& blow) {
  Machine& machine = blow.victim.site == 1 ? blow.cluster.machines().back() : blow.victim;
  if (!machine.member || !machine.member->has_joined() || machine.member->is_leaving()) return;
  machine.is_retired = blow.world.one_in(2);
  machine.member->leave();
}

void change_backups(const Blow& blow) {
  blow.simulation.hire_worker([count = blow.world.below(3)](User& user) {
    user.attempt([&] { user.grid().set_backups(default_group, count); });
  });
}

void change_definitions(const Blow& blow) {
  const std::string name = fmt::format("passing {}", blow.world.next_instant());
  blow.simulation.hire_worker([name, is_volatile = !blow.cluster.shape().has_folders](User& user) {
    user.attempt([&] {
      const Space space =
          user.grid().create(name, "id INTEGER PRIMARY KEY", {.is_volatile = is_volatile});
      space.put({{"id", 1}});
      user.grid().alter(name, {.add_fields = "value INTEGER"});
      space.put({{"id", 2}, {"value", 2}});
      if (user.goes_on()) user.grid().drop(name);
    });
  });
}

void fail_a_disk(const Blow& blow) {
  ++blow.victim.disk_faults;
  blow.simulation.undo_after(blow.length, [&victim = blow.victim] { --victim.disk_faults; });
}

struct Fault {
  const char* name;
  unsigned weight;
  void (*inflict)(const Blow&);
};

constexpr std::array all_faults{
    Fault{"kill", 4, [](const Blow& blow) { blow.crash_victim(Crash::kill); }},
    Fault{"power loss", 2, [](const Blow& blow) { blow.crash_victim(Crash::power_loss); }},
    Fault{"lost disk", 2, [](const Blow& blow) { blow.crash_victim(Crash::lost_disk); }},
    Fault{"all crash", 2, crash_all},
    Fault{"paused member", 3,
          [](const Blow& blow) {
            if (blow.victim.member)
              pause(blow.simulation, blow.victim.member->process(), blow.length);
          }},
    Fault{"paused client", 1, pause_a_client},
    Fault{"partition", 3,
          [](const Blow& blow) {
            const auto sides = blow.sides();
            separate(blow.simulation, sides[0], sides[1], blow.length);
          }},
    Fault{"one-way partition", 2, partition_one_way},
    Fault{"two members parted", 1, part_two_members},
    Fault{"cut from etcd", 2,
          [](const Blow& blow) {
            separate(blow.simulation, {blow.victim.site}, {etcd_site}, blow.length);
          }},
    Fault{"bad messages", 3, spoil_messages},
    Fault{"bad wires", 3,
          [](const Blow& blow) {
            blow.set(blow.cluster.network().weather().broken_wires, blow.world.one_of({10U, 50U}));
          }},
    Fault{"slow disk", 1, slow_a_disk},
    Fault{"failing disk", 1, fail_a_disk},
    Fault{"definitions changed", 1, change_definitions},
    Fault{"checkpoints", 2, take_checkpoints},
    Fault{"clock jump", 1,
          [](const Blow& blow) {
            if (blow.victim.member)
              blow.victim.member->jump_clock(blow.world.one_of<Duration>({300ms, 10s}));
          }},
    Fault{"join", 2, [](const Blow& blow) { blow.cluster.start(blow.cluster.add_machine()); }},
    Fault{"leave", 2, leave},
    Fault{"backups changed", 1, change_backups},
    Fault{"etcd down", 1, [](const Blow& blow) { stop_etcd(blow.simulation, blow.length); }},
    Fault{"late swaps", 2,
          [](const Blow& blow) { blow.set(blow.cluster.etcd().weather().late_swaps, 3); }},
    Fault{"all leases lapse", 1, [](const Blow& blow) { blow.cluster.etcd().end_all_leases(); }},
    Fault{"lost doorbells", 1,
          [](const Blow& blow) { blow.set(blow.cluster.etcd().weather().lost_doorbells, 2); }},
};

const Fault& random_fault(World& world) {
  constexpr unsigned heaviest = std::ranges::max(all_faults, {}, &Fault::weight).weight;
  while (true) {
    const Fault& fault = all_faults[world.below(all_faults.size())];
    if (world.below(heaviest) < fault.weight) return fault;
  }
}

}  // namespace

void inflict_random_faults(Simulation& simulation) {
  World& world = simulation.world();
  Cluster& cluster = simulation.cluster();
  Duration length{};
  for (unsigned left = 2 + world.below(world.one_in(5) ? 14 : 5); left > 0; --left) {
    // A table that has just changed is known to some and not to others.
    const auto has_changed = [&, stamp = cluster.etcd().topology().stamp()] {
      return cluster.etcd().topology().stamp() != stamp;
    };
    const bool follows_a_change = world.one_in(3) && world.run_until(has_changed, 3500ms);
    world.run_for(world.between(no_wait, follows_a_change
                                             ? 3 * cluster.shape().latency
                                             : world.one_of<Duration>({50ms, 500ms, 2s})));
    // The long ones outlast a lease.
    length = world.one_in(3) ? world.between(3s, 6s) : world.between(10ms, 1s);
    const auto strike = [&simulation, &fault = random_fault(world), length](Machine& from,
                                                                            Machine& to) {
      if (!simulation.is_working()) return;
      simulation.world().note(fault.name);
      fault.inflict({simulation, simulation.world().one_in(2) ? from : to, length});
    };
    // Most of the time nothing is under way, so half of them wait for a message.
    if (world.one_in(2)) {
      cluster.ambush([&world](const Letter&) { return world.one_in(4); }, strike);
    } else {
      Machine& victim = cluster.machines()[world.below(cluster.machines().size())];
      strike(victim, victim);
    }
  }
  world.run_for(length + world.between(no_wait, 1s));
}

std::vector<std::string> fault_names() {
  std::vector<std::string> names;
  names.reserve(all_faults.size());
  for (const Fault& fault : all_faults) names.emplace_back(fault.name);
  return names;
}

}  // namespace tuplegrid::simulator
