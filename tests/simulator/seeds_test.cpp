// TUPLEGRID_SEEDS=FIRST-LAST chooses the seeds. TUPLEGRID_SEEDS=SEED runs one, and prints its
// trace.

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>

#include "tests/simulator/faults.h"
#include "tests/simulator/workloads.h"

namespace tuplegrid::simulator {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::uint64_t usual_seeds = 40;
#else
constexpr std::uint64_t usual_seeds = 1000;
#endif

/// Only one thread runs at a time, and they take turns far more quickly on one CPU.
class OneCpu final : public testing::Environment {
  void SetUp() override {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    ASSERT_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
  }
};
const auto* const one_cpu = testing::AddGlobalTestEnvironment(new OneCpu());

/// Has a crash name its seed.
void note_for_a_crash(std::uint64_t seed) {
  static std::string last_words;
  last_words = fmt::format("TUPLEGRID_SEEDS={} crashes\n", seed);
  static struct sigaction before[NSIG];
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
    sigaction(signal, &before[signal], nullptr);
  };
  [[maybe_unused]] static const int once =
      sigaction(SIGSEGV, &action, &before[SIGSEGV]) + sigaction(SIGABRT, &action, &before[SIGABRT]);
}

void run(Simulation& simulation) {
  World& world = simulation.world();
  const unsigned first = world.below(all_workloads.size());
  const unsigned second = world.below(all_workloads.size());
  Workloads workloads;
  workloads.push_back(all_workloads[first](simulation));
  if (second != first) workloads.push_back(all_workloads[second](simulation));
  simulation.begin(std::move(workloads));
  inflict_random_faults(simulation);
  simulation.end();
}

std::vector<std::string> what_must_happen() {
  std::vector<std::string> names = fault_names();
  for (const char* name : {"backup dropped",
                           "checked a seeded mirror",
                           "checkpoint",
                           "commit failed",
                           "commit repeated",
                           "copy put in sync",
                           "dead letter",
                           "delay",
                           "delivery recalled",
                           "doorbell lost",
                           "error conflict",
                           "error lock_lost",
                           "error outcome_unknown",
                           "error unavailable",
                           "event reset",
                           "event seed",
                           "event stale",
                           "event unseed",
                           "failover",
                           "handover",
                           "lease lapsed",
                           "listener resumed",
                           "member left",
                           "message lost",
                           "message overtaken",
                           "message repeated",
                           "new era",
                           "operation repeated",
                           "recovery",
                           "restart with an empty folder",
                           "session lost",
                           "swap landed after its timeout",
                           "transfer",
                           "unsynced commit forgotten",
                           "wire broken"})
    names.emplace_back(name);
  for (const char* workload :
       {"bank", "bulk", "jobs", "keys", "lifetimes", "locks", "mirrors", "pipeline", "takes"}) {
    for (const char* kind : {"durable", "volatile"})
      names.push_back(fmt::format("checked {} {}", kind, workload));
  }
  return names;
}

TEST(Seeds, KeepEveryPromiseUnderRandomFaults) {
  std::uint64_t first = 1;
  std::uint64_t last = usual_seeds;
  if (const char* const range = std::getenv("TUPLEGRID_SEEDS")) {
    const int count = std::sscanf(range, "%lu-%lu", &first, &last);
    ASSERT_GE(count, 1) << "TUPLEGRID_SEEDS is FIRST-LAST, or one seed";
    if (count == 1) last = first;
  }
  Tally tally;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    note_for_a_crash(seed);
    Simulation simulation(seed, first == last);
    run(simulation);
    if (const std::string& failure = simulation.world().failure(); !failure.empty())
      ADD_FAILURE() << "TUPLEGRID_SEEDS=" << seed << " " << failure;
    for (const auto& [what, count] : simulation.world().tally()) tally[what] += count;
  }
  constexpr std::uint64_t enough_for_everything = 500;
  if (last - first + 1 < enough_for_everything) return;
  for (const auto& [what, count] : tally) fmt::print("{:9} {}\n", count, what);
  for (const std::string& what : what_must_happen()) EXPECT_GT(tally[what], 0U) << what;
}

TEST(Seeds, GiveTheSameRunEachTime) {
  const auto digest = [](std::uint64_t seed) {
    Simulation simulation(seed, false);
    run(simulation);
    return simulation.world().digest();
  };
  std::set<std::uint64_t> digests;
  for (std::uint64_t seed = 1; seed <= usual_seeds / 20; ++seed) {
    const std::uint64_t first = digest(seed);
    EXPECT_EQ(digest(seed), first) << "seed " << seed;
    EXPECT_TRUE(digests.insert(first).second) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tuplegrid::simulator
