#include "net/cluster/planner.h"

#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

namespace tuplegrid::net {
namespace {

using engine::partition_count;

class Planner {
 public:
  explicit Planner(const PartitionTable& table) {
    std::map<std::string_view, std::size_t> hosts;
    for (const auto& [member, holder] : table.holders) {
      if (holder.is_seeder)
        seeders_.push_back({member, hosts.try_emplace(holder.host, hosts.size()).first->second});
    }
    copies_ = std::min<std::size_t>(table.backups + 1, seeders_.size());
    sharing_ = copies_ - std::min(copies_, hosts.size());
    for (std::size_t partition = 0; partition < partition_count; ++partition) {
      // Copies that exist are worth more than those that are only planned.
      const Placement& placement = table.placements[partition];
      for (const MemberId member : placement.target) keep(lists_[partition], member);
      for (const MemberId member : placement.in_sync) keep(lists_[partition], member);
    }
  }

  void run() {
    for (std::size_t partition = 0; partition < partition_count; ++partition) fill(partition);
    while (move_a_copy()) {
    }
    while (move_a_primary()) {
    }
  }

  MemberIds target(std::size_t partition) const {
    MemberIds members;
    for (const Index seeder : lists_[partition]) members.push_back(seeders_[seeder].member);
    return members;
  }

 private:
  using Index = std::size_t;
  using List = absl::InlinedVector<Index, 4>;
  struct Seeder {
    MemberId member;
    std::size_t host;
    std::size_t copies = 0;
  };

  /// Whether no more of the list's copies share a host than must.
  bool is_spread(const List& list) const {
    std::size_t sharing = 0;
    for (const auto* one = list.begin(); one != list.end(); ++one) {
      sharing +=
          std::any_of(list.begin(), one,
                      [&](Index other) { return seeders_[other].host == seeders_[*one].host; })
              ? 1
              : 0;
    }
    return sharing <= sharing_;
  }

  bool may_add(List list, Index seeder) const {
    if (list.size() == copies_ || std::ranges::contains(list, seeder)) return false;
    list.push_back(seeder);
    return is_spread(list);
  }

  void add(List& list, Index seeder) {
    list.push_back(seeder);
    ++seeders_[seeder].copies;
  }

  void keep(List& list, MemberId member) {
    const auto seeder =
        static_cast<Index>(std::ranges::find(seeders_, member, &Seeder::member) - seeders_.begin());
    if (seeder < seeders_.size() && may_add(list, seeder)) add(list, seeder);
  }

  void fill(std::size_t partition) {
    for (List& list = lists_[partition]; list.size() < copies_;) {
      std::optional<Index> best;
      // Ties go round unevenly, so that a member's backups lie with many others and not with one.
      const std::size_t start =
          partition * (partition + 1) / 2 + list.size() * (partition / seeders_.size());
      for (std::size_t step = 0; step < seeders_.size(); ++step) {
        const Index seeder = (start + step) % seeders_.size();
        if ((!best || seeders_[seeder].copies < seeders_[*best].copies) && may_add(list, seeder))
          best = seeder;
      }
      add(list, best.value());
    }
  }

  bool move_a_copy() {
    std::vector<Index> order(seeders_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index seeder) { return seeders_[seeder].copies; });
    for (const Index light : order) {
      for (auto heavy = order.rbegin(); seeders_[*heavy].copies > seeders_[light].copies + 1;
           ++heavy) {
        if (move_a_copy(*heavy, light)) return true;
      }
    }
    return false;
  }

  bool move_a_copy(Index from, Index to) {
    constexpr std::size_t stride = 37;
    for (std::size_t tried = 0; tried < partition_count; ++tried) {
      List& list = lists_[turn_ = (turn_ + stride) % partition_count];
      auto* const place = std::ranges::find(list, from);
      if (place == list.end() || std::ranges::contains(list, to)) continue;
      *place = to;
      if (is_spread(list)) return --seeders_[from].copies, ++seeders_[to].copies, true;
      *place = from;
    }
    return false;
  }

  // Finds a chain of handovers from a seeder that leads too many to one that leads too few.
  bool move_a_primary() {
    std::vector<std::vector<List*>> led(seeders_.size());
    for (List& list : lists_) led[list[0]].push_back(&list);
    std::vector<Index> order(seeders_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index seeder) { return led[seeder].size(); });
    for (const Index heavy : order) {
      if (led[heavy].size() <= led[order.back()].size() + 1) break;
      std::vector<List*> reached_by(seeders_.size());
      std::vector<Index> reached{heavy};
      for (std::size_t at = 0; at < reached.size(); ++at) {
        if (led[reached[at]].size() + 1 < led[heavy].size())
          return hand_over(reached_by, reached[at]), true;
        for (List* list : led[reached[at]]) {
          for (const Index backup : *list) {
            if (backup != heavy && reached_by[backup] == nullptr)
              reached_by[backup] = list, reached.push_back(backup);
          }
        }
      }
    }
    return false;
  }

  static void hand_over(const std::vector<List*>& reached_by, Index to) {
    while (List* const list = reached_by[to]) {
      const Index from = list->front();
      std::iter_swap(list->begin(), std::ranges::find(*list, to));
      to = from;
    }
  }

  std::vector<Seeder> seeders_;
  std::size_t copies_ = 0;
  /// How many copies of a partition must share a host with another.
  std::size_t sharing_ = 0;
  std::array<List, partition_count> lists_;
  std::size_t turn_ = 0;
};

}  // namespace

void plan(PartitionTable& table) {
  Planner planner(table);
  if (std::ranges::any_of(table.holders, [](const auto& item) { return item.second.is_seeder; }))
    planner.run();
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    Placement& placement = table.placements[partition];
    const MemberIds before = std::exchange(placement.target, planner.target(partition));
    if (!std::ranges::is_permutation(before, placement.target)) ++placement.plan;
  }
}

}  // namespace tuplegrid::net
