#pragma once

// The simulator runs a whole cluster and its clients on one clock and one source of chance, so that
// a seed always gives the same run. Shards, nodes, agents, routers and clients are the real ones.
// Threads, sockets, disks and etcd are replaced.

#include <fmt/format.h>
#include <semaphore.h>

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "engine/ids.h"
#include "tuplegrid/duration.h"

namespace tuplegrid::simulator {

using namespace std::chrono_literals;
using engine::Time;
using Task = std::function<void()>;

/// How often each thing has happened.
using Tally = std::map<std::string, std::uint64_t, std::less<>>;

/// A place in the network.
using Site = unsigned;

/// Whatever can be paused, or end.
struct Process {
  Site site = 0;
  bool has_ended = false;
  unsigned pauses = 0;
  std::vector<Task> held{};
};

/// Time, chance, and the record of one run.
class World {
 public:
  World(std::uint64_t seed, bool is_traced) : random_(seed), is_traced_(is_traced) {}

  Time now() const { return now_; }

  /// Orders what happens at the same time.
  std::uint64_t next_instant() { return ++instants_; }

  /// It lasts as long as the world.
  Process& new_process(Site site) { return processes_.emplace_back(Process{site}); }

  /// The task waits while its process is paused, and is dropped if that has ended.
  void after(Duration wait, Process& process, Task task);
  void after(Duration wait, Task task) { after(wait, fate_, std::move(task)); }
  void resume(Process& process);
  void forget_tasks() { heap_.clear(); }

  /// False if the limit or a failure came first. It asks after each task, or at this interval.
  bool run_until(const std::function<bool()>& is_so, Duration limit, Duration interval = no_wait);
  void run_for(Duration length);

  /// Fails a run that spins while its time stands still.
  void count_step();

  std::uint64_t new_id() { return random_() | 1U << 16; }
  unsigned below(std::size_t bound) { return random_() % bound; }
  bool one_in(unsigned count) { return count != 0 && below(count) == 0; }
  Duration between(Duration least, Duration most) {
    return least + Duration(random_() % ((most - least).count() + 1));
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  void note(std::string_view what);
  const Tally& tally() const { return tally_; }

  bool is_traced() const { return is_traced_; }
  template <class... Values>
  void trace(fmt::format_string<Values...> format, Values&&... values) const {
    if (is_traced_) print(fmt::format(format, std::forward<Values>(values)...));
  }

  /// Ends the run. Only the first failure is kept.
  void fail(const std::string& why);
  const std::string& failure() const { return failure_; }

  /// Two runs that differ in any message, or its time, have different digests.
  void digest(std::string_view message);
  std::uint64_t digest() const { return digest_; }

 private:
  struct Event {
    Time time;
    std::uint64_t instant;
    Process* process;
    Task task;

    bool operator<(const Event& other) const {
      return std::tie(other.time, other.instant) < std::tie(time, instant);
    }
  };

  static constexpr Time start = 1'800'000'000s;

  void run_next();
  void print(std::string_view line) const;

  std::mt19937_64 random_;
  bool is_traced_;
  Time now_ = start;
  std::uint64_t instants_ = 0;
  std::uint64_t steps_ = 0;
  Time counted_since_ = start;
  std::uint64_t digest_ = 0;
  Process fate_;
  std::deque<Process> processes_;
  std::vector<Event> heap_;
  Tally tally_;
  std::string failure_;
};

/// Code that blocks, on a thread of its own. It runs only while the world waits for it.
class Actor {
 public:
  /// Unwinds one that is still waiting when its run ends.
  struct Dismissal : std::exception {};

  Actor(World& world, Site site, std::function<void(Actor&)> part);
  ~Actor();

  Process& process() const { return process_; }
  bool has_finished() const { return has_finished_; }
  bool is_dismissed() const { return is_dismissed_; }

  /// On its own thread. `is_ready` is asked at each `poke`.
  bool wait(const std::function<bool()>& is_ready, Duration timeout);
  void sleep(Duration length);

  void poke();

 private:
  void hand_over();

  World& world_;
  Process& process_;
  const std::function<bool()>* is_ready_ = nullptr;
  std::uint64_t waits_ = 0;
  bool has_finished_ = false;
  bool is_dismissed_ = false;
  sem_t its_turn_{};
  sem_t worlds_turn_{};
  std::thread thread_;
};

}  // namespace tuplegrid::simulator
