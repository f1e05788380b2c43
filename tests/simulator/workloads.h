#pragma once

#include "tests/simulator/simulation.h"

namespace tuplegrid::simulator {

using Workloads = std::vector<std::unique_ptr<Workload>>;

/// Calls by key are linearizable, and versions only rise.
std::unique_ptr<Workload> keys(Simulation& simulation);

/// One client's writes to a key apply in order, though it doesn't wait for them.
std::unique_ptr<Workload> pipeline(Simulation& simulation);

/// Locks are exclusive, and their tokens rise.
std::unique_ptr<Workload> locks(Simulation& simulation);

/// Each entry is taken once, and none is lost.
std::unique_ptr<Workload> takes(Simulation& simulation);

/// Each job is completed once, together with its result.
std::unique_ptr<Workload> jobs(Simulation& simulation);

/// Transfers between accounts are atomic and serializable.
std::unique_ptr<Workload> bank(Simulation& simulation);

/// Listeners and GET browsers neither repeat nor skip, with either distribution scope.
std::unique_ptr<Workload> mirrors(Simulation& simulation);

/// Enough data that a copy takes a while, written in batches while it is copied.
std::unique_ptr<Workload> bulk(Simulation& simulation);

/// Entries last as long as their sessions or their times to live, and no longer.
std::unique_ptr<Workload> lifetimes(Simulation& simulation);

inline constexpr std::array all_workloads{keys, pipeline, locks, takes,    jobs,
                                          bank, mirrors,  bulk,  lifetimes};

/// What the workloads have in common.
class SpaceWorkload : public Workload {
 public:
  explicit SpaceWorkload(Simulation& simulation) : simulation_(simulation) {}

 protected:
  /// In any group. A workload's spaces are all durable or all volatile.
  void create(const User& founder, const std::string& name, std::string_view fields,
              SpaceOptions options = {}) {
    const std::vector<std::string> groups = simulation_.cluster().groups();
    options.group = groups_.emplace_back(groups[world_.below(groups.size())]);
    options.is_volatile = is_volatile_;
    world_.trace("{} is {} in {}", name, is_volatile_ ? "volatile" : "durable", options.group);
    founder.grid().create(name, fields, options);
  }

  /// Volatile entries are lost once all their copies have restarted, and then nothing holds.
  bool may_have_lost_entries() const {
    const net::Topology& topology = simulation_.cluster().etcd().topology();
    return is_volatile_ && std::ranges::any_of(groups_, [&](const std::string& group) {
             return topology.table(group).era != 0;
           });
  }

  template <class... Values>
  void require(bool is_so, fmt::format_string<Values...> format, Values&&... values) {
    if (!is_so && !may_have_lost_entries())
      world_.fail("wrong: " + fmt::format(format, std::forward<Values>(values)...));
  }

  void note_check(std::string_view name) {
    if (!may_have_lost_entries())
      world_.note(fmt::format("checked {} {}", is_volatile_ ? "volatile" : "durable", name));
  }

  static std::vector<Entry> read_all(User& user, const std::string& name,
                                     const Filter& filter = {}) {
    std::vector<Entry> entries;
    const Space space = user.open(name);
    user.insist([&] { entries = space.query(filter).to_vector(); });
    return entries;
  }

  Simulation& simulation_;
  World& world_ = simulation_.world();

 private:
  bool is_volatile_ = !simulation_.cluster().shape().has_folders || world_.one_in(4);
  std::vector<std::string> groups_;
};

/// 0 if there is no entry.
inline std::int64_t number(const std::optional<Entry>& entry, std::string_view field) {
  return entry ? entry->tuple().get<std::int64_t>(field) : 0;
}

inline constexpr std::string_view key_and_value = "id INTEGER PRIMARY KEY, value INTEGER";

}  // namespace tuplegrid::simulator
