#pragma once

#include "net/client/client.h"
#include "tests/simulator/cluster.h"

namespace tuplegrid::simulator {

class Simulation;

/// What became of a call.
enum class Fate : std::uint8_t { done, not_done, unknown };

/// One client, as a workload has it.
class User {
 public:
  User(Simulation& simulation, Actor& actor, const Machine& home);

  World& world() const { return world_; }
  Actor& actor() const { return actor_; }
  const Grid& grid() const { return grid_; }
  const std::shared_ptr<net::Client>& client() const { return client_; }

  /// Waits for a moment, and tells whether the time for work still lasts.
  bool goes_on();

  /// An error that no fault explains fails the run.
  Fate attempt(const Task& call);

  /// Tries until it is done.
  void insist(const Task& call);
  Space open(const std::string& name);

 private:
  Simulation& simulation_;
  World& world_;
  Actor& actor_;
  std::shared_ptr<net::Client> client_;
  Grid grid_{client_};
};

/// Some clients' work, and what must be true of it whatever the faults.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Creates its spaces, and hires its clients.
  virtual void begin(User& founder) = 0;

  /// Once they have finished, and the cluster has healed.
  virtual void check(User& auditor) = 0;
};

/// One run: a cluster is founded, works under faults, heals, and is checked.
class Simulation {
 public:
  /// The shape comes from the seed unless it is given.
  Simulation(std::uint64_t seed, bool is_traced, const std::optional<Shape>& shape = {});
  ~Simulation();

  World& world() { return world_; }
  Cluster& cluster() { return cluster_; }

  /// Founds the cluster, and starts the workloads.
  void begin(std::vector<std::unique_ptr<Workload>> workloads);

  /// Ends the faults and the work, demands progress, and checks everything.
  void end();

  using Part = std::function<void(User&)>;

  /// A worker finishes when `User::goes_on` says so, and a watcher once `is_quiet`.
  Actor& hire_worker(Part part);
  void hire_watcher(Part part);

  /// A watcher in the process of the first machine's member, and of each that follows it there.
  void hire_resident(const std::function<void(User&, const std::function<bool()>& lives)>& part);

  /// Has a new client do this, and waits for it.
  void perform(const Part& part);

  /// Fails the run unless the cluster soon settles.
  void settle();

  bool is_working() const { return is_working_; }
  bool is_quiet() const { return is_quiet_; }
  Duration pace() const { return pace_; }
  std::list<Actor>& actors() { return actors_; }

  /// Runs the task after the wait, or at the end of the work if that is sooner.
  void undo_after(Duration wait, Task undo);

 private:
  Actor& hire(Part part);
  void await(const std::vector<Actor*>& actors);
  void heal();
  void await_tidiness();

  World world_;
  Cluster cluster_;
  Duration pace_ = world_.one_of({100ms, 200ms, 400ms});
  bool is_working_ = true;
  bool is_quiet_ = false;
  std::deque<Task> undoings_;
  std::vector<std::unique_ptr<Workload>> workloads_;
  std::vector<Actor*> workers_;
  std::vector<Actor*> watchers_;
  std::list<Actor> actors_;
};

}  // namespace tuplegrid::simulator
