#include "tests/simulator/simulation.h"

#include "tests/simulator/link.h"

namespace tuplegrid::simulator {
namespace {

constexpr Site first_client_site = 100;
constexpr Duration time_to_recover = 40s;

Shape random_shape(World& world) {
  return {.members = world.one_of({2U, 2U, 3U, 3U, 3U, 4U, 5U}),
          .most_shards = world.one_of({1U, 1U, 2U}),
          .backups = world.one_of({0U, 1U, 1U, 1U, 2U, 2U}),
          .has_folders = !world.one_in(5),
          .has_second_group = world.one_in(6),
          .latency = world.one_of<Duration>({200us, 2ms, 10ms}),
          .sync_time = world.one_of<Duration>({200us, 2ms, 20ms}),
          .session_timeout = world.one_of<Duration>({2s, 5s, 10s}),
          .history_bytes = world.one_of<std::size_t>({512, 1 << 20, 1 << 20})};
}

}  // namespace

User::User(Simulation& simulation, Actor& actor, const Machine& home)
    : simulation_(simulation),
      world_(simulation.world()),
      actor_(actor),
      client_(std::make_shared<net::Client>(open_link(simulation.cluster(), actor, home),
                                            GridOptions{.lock_wait = 300ms})) {}

bool User::goes_on() {
  if (world_.one_in(2)) actor_.sleep(world_.between(no_wait, 2 * simulation_.pace()));
  return simulation_.is_working();
}

Fate User::attempt(const Task& call) {
  try {
    return call(), Fate::done;
  } catch (const Error& error) {
    using enum ErrorCode;
    constexpr std::array expected{unavailable, outcome_unknown, session_lost, locked,
                                  lock_lost,   conflict,        disk_failed};
    if (!std::ranges::contains(expected, error.code())) throw;
    world_.note(fmt::format("error {}", to_string(error.code())));
    world_.trace("{} is told: {}", actor_.process().site, error.what());
    return error.code() == outcome_unknown ? Fate::unknown : Fate::not_done;
  }
}

void User::insist(const Task& call) {
  while (attempt(call) != Fate::done) actor_.sleep(100ms);
}

Space User::open(const std::string& name) {
  std::optional<Space> space;
  insist([&] { space = grid_.space(name); });
  return space.value();
}

Simulation::Simulation(std::uint64_t seed, bool is_traced, const std::optional<Shape>& shape)
    : world_(seed, is_traced), cluster_(world_, shape ? *shape : random_shape(world_)) {}

// Tasks hold on to parts of the cluster, so they go first.
Simulation::~Simulation() {
  actors_.clear();
  for (Machine& machine : cluster_.machines()) machine.member.reset();
  world_.forget_tasks();
}

Actor& Simulation::hire(Part part) {
  const Machine& home = cluster_.machines()[world_.below(cluster_.machines().size())];
  return actors_.emplace_back(world_, first_client_site + actors_.size(),
                              [this, &home, part = std::move(part)](Actor& actor) {
                                User user(*this, actor, home);
                                part(user);
                              });
}

Actor& Simulation::hire_worker(Part part) { return *workers_.emplace_back(&hire(std::move(part))); }
void Simulation::hire_watcher(Part part) { watchers_.push_back(&hire(std::move(part))); }

void Simulation::hire_resident(
    const std::function<void(User&, const std::function<bool()>&)>& part) {
  const Machine& home = cluster_.machines()[0];
  const auto live_there = [this, &home, part](Actor& actor) {
    for (bool is_done = false; !is_done; actor.sleep(100ms)) {
      if (!home.member || !home.member->has_joined()) continue;
      const std::function<bool()> lives = [&home, id = home.member->id()] {
        return home.member && home.member->id() == id;
      };
      User user(*this, actor, home);
      part(user, lives);
      is_done = is_quiet_ && lives();
    }
  };
  watchers_.push_back(&actors_.emplace_back(world_, home.site, live_there));
}

void Simulation::await(const std::vector<Actor*>& actors) {
  for (const Actor* actor : actors) {
    if (!world_.run_until([&] { return actor->has_finished(); }, time_to_recover))
      world_.fail(fmt::format("no progress: the client at {} still waits", actor->process().site));
  }
}

void Simulation::perform(const Part& part) { await({&hire(part)}); }

void Simulation::settle() {
  if (!world_.run_until([&] { return cluster_.why_unsettled().empty(); }, time_to_recover, 100ms))
    world_.fail("no progress: " + cluster_.why_unsettled());
}

void Simulation::begin(std::vector<std::unique_ptr<Workload>> workloads) {
  workloads_ = std::move(workloads);
  const auto has_joined = [](const Machine& machine) { return machine.member->has_joined(); };
  world_.run_until([&] { return std::ranges::all_of(cluster_.machines(), has_joined); },
                   time_to_recover);
  perform([&](User& founder) {
    for (const std::string& group : cluster_.groups())
      founder.grid().set_backups(group, cluster_.shape().backups);
    for (const auto& workload : workloads_) workload->begin(founder);
  });
}

void Simulation::undo_after(Duration wait, Task undo) {
  Task& kept = undoings_.emplace_back(std::move(undo));
  world_.after(wait, [&kept] {
    if (kept) std::exchange(kept, nullptr)();
  });
}

void Simulation::heal() {
  world_.trace("healing");
  is_working_ = false;
  for (Task& undo : undoings_) {
    if (undo) std::exchange(undo, nullptr)();
  }
  // One that left without handing everything over has the rest in its folder.
  const auto is_leaving = [](const Machine& one) { return one.member && one.member->is_leaving(); };
  world_.run_until([&] { return std::ranges::none_of(cluster_.machines(), is_leaving); },
                   time_to_recover, 50ms);
  for (Machine& machine : cluster_.machines()) {
    if (machine.folder && !cluster_.can_spare_folder(machine)) machine.is_retired = false;
    if (!machine.is_retired) cluster_.start(machine);
  }
}

void Simulation::await_tidiness() {
  if (!world_.run_until([&] { return cluster_.why_untidy().empty(); }, time_to_recover, 200ms))
    world_.fail("untidy: " + cluster_.why_untidy());
}

void Simulation::end() {
  heal();
  await(workers_);
  settle();
  is_quiet_ = true;
  await(watchers_);
  // A query doesn't wait for a commit that is decided but not yet finished.
  await_tidiness();
  perform([&](User& auditor) {
    for (const auto& workload : workloads_) workload->check(auditor);
  });
  await_tidiness();
}

}  // namespace tuplegrid::simulator
