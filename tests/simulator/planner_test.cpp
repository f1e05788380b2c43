#include "net/cluster/planner.h"

#include <gtest/gtest.h>

#include <ranges>
#include <set>

#include "tests/simulator/world.h"

namespace tuplegrid::simulator {
namespace {

using net::MemberId;
using net::PartitionTable;

struct Shares {
  std::map<MemberId, int> primaries;
  std::map<MemberId, int> copies;
};

Shares shares_of(const PartitionTable& table) {
  Shares shares;
  for (const auto& [member, holder] : table.holders) {
    if (holder.is_seeder) shares.primaries[member] = shares.copies[member] = 0;
  }
  for (const net::Placement& placement : table.placements) {
    ++shares.primaries.at(placement.target.at(0));
    for (const MemberId member : placement.target) ++shares.copies.at(member);
  }
  return shares;
}

int spread_of(const std::map<MemberId, int>& counts) {
  const auto [least, most] = std::ranges::minmax(counts | std::views::values);
  return most - least;
}

/// Plans, carries the plan out, and gives the number of copies that were made.
int plan_and_move(PartitionTable& table) {
  plan(table);
  int moves = 0;
  for (net::Placement& placement : table.placements) {
    for (const MemberId member : placement.target)
      moves += net::contains(placement.in_sync, member) ? 0 : 1;
    placement.in_sync = placement.target;
  }
  return moves;
}

TEST(Planner, StaysEvenAndMovesLittleAsMembersComeAndGo) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    World world(seed, false);
    PartitionTable table;
    table.backups = world.below(4);
    const auto join = [&] {
      const MemberId id = world.new_id();
      return table.holders[id] = {.host = std::to_string(id), .is_seeder = true}, id;
    };
    for (unsigned left = table.backups + 2 + world.below(30); left > 0; --left) join();
    plan_and_move(table);
    for (int step = 0; step < 10; ++step) {
      const bool joins = world.one_in(2) || table.holders.size() == table.backups + 1;
      const MemberId member =
          joins ? join()
                : std::next(table.holders.begin(), world.below(table.holders.size()))->first;
      const int given_up = shares_of(table).copies.at(member);
      table.holders.at(member).is_seeder = joins;
      const int moves = plan_and_move(table);
      if (!joins) table.holders.erase(member);
      const Shares shares = shares_of(table);
      EXPECT_LE(spread_of(shares.copies), 1);
      EXPECT_LE(spread_of(shares.primaries), 1);
      EXPECT_LE(moves, 1.2 * (joins ? shares.copies.at(member) : given_up) + 2);
      const PartitionTable before = table;
      plan(table);
      EXPECT_TRUE(table == before) << "a plan that is carried out must stand";
    }
  }
}

TEST(Planner, SpreadsCopiesOverAsManyHostsAsItCan) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    World world(seed, false);
    PartitionTable table;
    table.backups = world.below(4);
    const unsigned host_count = 1 + world.below(5);
    std::set<std::string> hosts;
    for (int step = 0; step < 10; ++step) {
      const std::string& host = *hosts.insert(std::to_string(world.below(host_count))).first;
      table.holders[world.new_id()] = {.host = host, .is_seeder = true};
      plan_and_move(table);
      const std::size_t copies = std::min<std::size_t>(table.backups + 1, table.holders.size());
      for (const net::Placement& placement : table.placements) {
        std::set<std::string> used;
        for (const MemberId member : placement.target) used.insert(table.holders.at(member).host);
        ASSERT_EQ(std::set(placement.target.begin(), placement.target.end()).size(), copies);
        ASSERT_EQ(used.size(), std::min(copies, hosts.size()));
      }
    }
  }
}

}  // namespace
}  // namespace tuplegrid::simulator
