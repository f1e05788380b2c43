#include "net/cluster/records.h"

#include <fmt/format.h>

#include <charconv>

namespace tuplegrid::net {
namespace {

constexpr std::string_view members_folder = "members/";
constexpr std::string_view groups_folder = "groups/";

// A killed member's record stays until its lease ends, though its successor may be there already.
void drop_replaced(MemberRecords& members,
                   const std::map<MemberId, Registry::Revision>& revisions) {
  std::map<std::string, MemberId> by_address;
  std::map<DataId, MemberId> by_data;
  std::vector<MemberId> replaced;
  for (const auto& item : members) {
    const auto contest = [&](MemberId& holder) {
      MemberId other = item.first;
      if (holder == 0 || revisions.at(holder) < revisions.at(other)) std::swap(holder, other);
      replaced.push_back(other);
    };
    contest(by_address[item.second.address]);
    for (const auto& [group, data] : item.second.seeds) contest(by_data[data]);
  }
  for (const MemberId member : replaced) members.erase(member);
}

}  // namespace

ClusterRecords::ClusterRecords(std::string_view grid_name)
    : prefix_(fmt::format("{}{}/", root_of_keys, grid_name)) {
  try {
    engine::check_plain_name(grid_name, "grid");
  } catch (const Error& error) {
    throw Error(ErrorCode::invalid_argument, error.what());
  }
}

void ClusterRecords::take(const Registry::Records& records) {
  Topology topology;
  std::map<std::string, Registry::Revision> revisions;
  std::map<std::string, std::string> values;
  std::map<MemberId, Registry::Revision> registered;
  for (const auto& [key, record] : records) {
    const std::string_view name = std::string_view(key).substr(prefix_.size());
    revisions[key] = record.revision;
    // What hasn't changed stays the same object, which spares the nodes a look at it.
    const auto is_known = [&values, this, &key = key, &record = record] {
      return (values[key] = record.value) == shared_values_[key];
    };
    if (name == "id") {
      std::from_chars(record.value.data(), record.value.data() + record.value.size(), topology.grid,
                      16);
    } else if (name == "catalog") {
      topology.catalog =
          is_known() ? topology_.catalog : std::make_shared<Catalog>(Catalog::decode(record.value));
    } else if (name.starts_with(groups_folder)) {
      const std::string group(name.substr(groups_folder.size()));
      topology.tables[group] =
          is_known() ? topology_.tables[group]
                     : std::make_shared<PartitionTable>(PartitionTable::decode(record.value));
    } else if (name.starts_with(members_folder)) {
      const MemberRecord member = MemberRecord::decode(record.value);
      topology.members[member.id] = member;
      registered[member.id] = record.revision;
    }
  }
  drop_replaced(topology.members, registered);
  topology_ = std::move(topology);
  revisions_ = std::move(revisions);
  shared_values_ = std::move(values);
}

Registry::Swap::Write ClusterRecords::member(const MemberRecord& record) const {
  return {fmt::format("{}{}{:016x}", prefix_, members_folder, record.id), record.encode(), true};
}

Registry::Swap::Write ClusterRecords::catalog(const Catalog& catalog) const {
  // etcd takes 1.5 MiB in one request.
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  Registry::Swap::Write write{prefix_ + "catalog", catalog.encode()};
  if (write.value.size() <= most_bytes) return write;
  throw Error(ErrorCode::too_large, "a cluster's definitions may take 1 MiB together");
}

Registry::Swap::Write ClusterRecords::table(std::string_view group,
                                            const PartitionTable& table) const {
  return {fmt::format("{}{}{}", prefix_, groups_folder, group), table.encode()};
}

std::vector<Registry::Swap::Write> ClusterRecords::all(const Topology& topology) const {
  std::vector<Registry::Swap::Write> writes{{prefix_ + "id", fmt::format("{:016x}", topology.grid)},
                                            catalog(*topology.catalog)};
  for (const auto& [group, its_table] : topology.tables) writes.push_back(table(group, *its_table));
  return writes;
}

Registry::Swap ClusterRecords::swap(std::vector<Registry::Swap::Write> writes) const {
  Registry::Swap swap{{}, std::move(writes)};
  const auto guard = [&](const std::string& key) {
    const auto found = revisions_.find(key);
    swap.guards.push_back({key, found != revisions_.end() ? found->second : 0});
  };
  guard(prefix_ + "id");
  for (const Registry::Swap::Write& write : swap.writes) guard(write.key);
  return swap;
}

bool follows(const Topology& later, const Topology& known) {
  return later.grid == known.grid && later.catalog->revision() >= known.catalog->revision() &&
         std::ranges::all_of(known.tables, [&](const auto& item) {
           return later.table(item.first).revision >= item.second->revision;
         });
}

}  // namespace tuplegrid::net
