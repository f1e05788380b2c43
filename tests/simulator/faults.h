#pragma once

// What can go wrong. Each fault that takes a length undoes itself after that.

#include "tests/simulator/simulation.h"

namespace tuplegrid::simulator {

enum class Crash : std::uint8_t {
  kill,        ///< Its port refuses connections.
  power_loss,  ///< It falls silent.
  lost_disk,   ///< It is killed, and comes back empty if others have all that it had.
};
void crash(Simulation& simulation, Machine& machine, Crash kind, Duration length);

void pause(Simulation& simulation, Process& process, Duration length);

/// Nothing gets from the first sites to the others, and with `separate` nothing back.
void cut(Simulation& simulation, const std::vector<Site>& from, const std::vector<Site>& to,
         Duration length);
void separate(Simulation& simulation, const std::vector<Site>& some,
              const std::vector<Site>& others, Duration length);

void stop_etcd(Simulation& simulation, Duration length);

/// Sets one of the weathers' rates.
void set_rate(Simulation& simulation, unsigned& rate, unsigned one_in, Duration length);

bool is_ballot(const Letter& letter, net::Ballot::Kind kind);

/// Runs the simulation through a few faults of the seed's choice, which often overlap.
void inflict_random_faults(Simulation& simulation);

/// The names under which those are tallied.
std::vector<std::string> fault_names();

}  // namespace tuplegrid::simulator
