// Embedded gets and puts of random keys, one call at a time.

#include "bench/harness/grids.h"
#include "bench/peers/jvm.h"
#include "bench/peers/sqlite.h"
#include "bench/targets/workloads.h"

namespace tuplegrid::bench {
namespace {

struct Mix {
  bool gets = false;
  bool puts = false;
};

/// Keeps going where its last run stopped.
class Calls {
 public:
  explicit Calls(Mix mix) : mix_(mix) {}

  template <class Get, class Put>
  Sample run(Seconds length, const Get& get, const Put& put) {
    return measure_rate(length, {}, [&] {
      // Enough that reading the clock doesn't count.
      constexpr int rounds = 256;
      for (int round = 0; round < rounds; ++round) {
        if (mix_.gets) get(keys_.next());
        if (mix_.puts) put(person(last_put_ = keys_.next(), ++edition_));
      }
      return mix_.gets && mix_.puts ? 2 * rounds : rounds;
    });
  }

  /// A row that the store must hold now.
  Person last_row() const { return person(last_put_, edition_); }

 private:
  Mix mix_;
  RandomKeys keys_;
  std::int64_t last_put_ = 0;
  Edition edition_ = 0;
};

void call_singly(Contest& contest, Mix mix) {
  const Grid grid = Grid::in_memory();
  const Space people = load(people_in(grid));
  Calls ours(mix);
  contest.add_ours("Tuplegrid", [&] {
    return ours.run(
        contest.length(), [&](std::int64_t id) { get_person(people, id); },
        [&](const Person& row) { people.put(row); });
  });

  SqlitePeople sqlite;
  Calls peer(mix);
  contest.add_peer(SqlitePeople::name(), [&] {
    return peer.run(
        contest.length(), [&](std::int64_t id) { sqlite.get(id); },
        [&](const Person& row) { sqlite.put(row); });
  });

  contest.run();
  require_person(people.get(ours.last_row().id), ours.last_row());
  require(sqlite.holds(peer.last_row()), "SQLite's row isn't what was put");
}

}  // namespace

void embedded_gets_and_puts(Contest& contest) {
  // It has both cores, since it hands each call to another thread.
  std::deque<JvmPeer> peers = start_jvm_peers(contest, {"hazelcast"});
  for (JvmPeer& peer : peers) {
    peer.warm_up("get_and_put", Seconds(1));
    contest.add_peer(peer.name(), [&] { return peer.run("get_and_put", contest.length()); });
  }
  call_singly(contest, {.gets = true, .puts = true});
}
void embedded_gets(Contest& contest) { call_singly(contest, {.gets = true}); }
void embedded_puts(Contest& contest) { call_singly(contest, {.puts = true}); }

}  // namespace tuplegrid::bench
